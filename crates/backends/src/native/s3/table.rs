//! The two DynamoDB items of one state: its lock and its digest.

use std::sync::Arc;

use reqwest::Method;
use serde_json::{Value as Json, json};
use terrace_statemgr::Error;

use crate::native::aws::{self, Service, Session};
use crate::native::net::requests::Request;

pub(super) struct Table {
    pub(super) name: String,
    /// `bucket/key`, the id of the lock item.
    pub(super) path: String,
    pub(super) session: Arc<Session>,
}

impl Table {
    /// Creates the lock item, or gives `false` if there is one.
    pub(super) fn create_lock(&self, record: &str) -> Result<bool, Error> {
        let request = json!({
            "Item": {"LockID": {"S": self.path}, "Info": {"S": record}},
            "ConditionExpression": "attribute_not_exists(LockID)",
        });
        Ok(self.call("PutItem", request)?.is_some())
    }

    pub(super) fn lock_record(&self) -> Result<Option<String>, Error> {
        self.attribute(&self.path, "Info")
    }

    /// Deletes the lock item if it still holds `record`.
    pub(super) fn delete_lock(&self, record: &str) -> Result<(), Error> {
        let request = json!({
            "Key": {"LockID": {"S": self.path}},
            "ConditionExpression": "Info = :info",
            "ExpressionAttributeValues": {":info": {"S": record}},
        });
        self.call("DeleteItem", request).map(drop)
    }

    pub(super) fn digest(&self) -> Result<Option<String>, Error> {
        Ok(self.attribute(&self.digest_id(), "Digest")?.filter(|digest| !digest.is_empty()))
    }

    pub(super) fn set_digest(&self, digest: Option<&str>) -> Result<(), Error> {
        let id = json!({"S": self.digest_id()});
        let answer = match digest {
            Some(hex) => {
                self.call("PutItem", json!({"Item": {"LockID": id, "Digest": {"S": hex}}}))
            }
            None => self.call("DeleteItem", json!({"Key": {"LockID": id}})),
        };
        answer.map(drop)
    }

    fn digest_id(&self) -> String {
        format!("{}-md5", self.path)
    }

    /// An attribute of an item, if the item exists.
    fn attribute(&self, id: &str, name: &str) -> Result<Option<String>, Error> {
        let request = json!({"Key": {"LockID": {"S": id}}, "ConsistentRead": true});
        let answer = self.call("GetItem", request)?.unwrap_or_default();
        Ok(answer.get("Item").map(|item| item[name]["S"].as_str().unwrap_or_default().to_owned()))
    }

    /// Gives `None` if the request's condition failed.
    fn call(&self, action: &str, mut body: Json) -> Result<Option<Json>, Error> {
        body["TableName"] = self.name.as_str().into();
        let body = body.to_string();
        let endpoint = self.session.access.endpoint(Service::DynamoDb)?;
        let request = Request::new(Method::POST, endpoint, body.as_bytes())
            .header("content-type", "application/x-amz-json-1.0")
            .header("x-amz-target", format!("DynamoDB_20120810.{action}"));
        let response = self.session.call(Service::DynamoDb, &request)?;
        match serde_json::from_slice(&response.body) {
            Ok(answer) if response.is_success() => Ok(Some(answer)),
            _ if aws::code(&response) == "ConditionalCheckFailedException" => Ok(None),
            _ => Err(aws::refusal(&format!("{action} in DynamoDB table {}", self.name), &response)),
        }
    }
}

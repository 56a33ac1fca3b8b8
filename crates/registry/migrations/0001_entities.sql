-- Each row is a JSON document in `body`. The other columns repeat the parts of it that rows are
-- found by, so that keys and references are the database's to enforce.
-- Numbers in those columns are padded with zeros, so that they sort as text.

CREATE TABLE controller (
    uuid TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (uuid)
);

CREATE TABLE users (
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (name)
);

CREATE TABLE bearer_tokens (
    id TEXT NOT NULL,
    hash TEXT NOT NULL,
    "user" TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (id),
    UNIQUE (hash),
    FOREIGN KEY ("user") REFERENCES users DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX bearer_tokens_by_user ON bearer_tokens ("user");

CREATE TABLE projects (
    model TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model),
    UNIQUE (name)
);

CREATE TABLE project_roles (
    model TEXT NOT NULL,
    "user" TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, "user"),
    FOREIGN KEY (model) REFERENCES projects DEFERRABLE INITIALLY DEFERRED,
    FOREIGN KEY ("user") REFERENCES users DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX project_roles_by_user ON project_roles ("user");

CREATE TABLE counters (
    model TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, name),
    FOREIGN KEY (model) REFERENCES projects DEFERRABLE INITIALLY DEFERRED
);

CREATE TABLE roots (
    model TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, name),
    FOREIGN KEY (model) REFERENCES projects DEFERRABLE INITIALLY DEFERRED
);

CREATE TABLE units (
    model TEXT NOT NULL,
    root TEXT NOT NULL,
    instance TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, root, instance),
    FOREIGN KEY (model, root) REFERENCES roots DEFERRABLE INITIALLY DEFERRED
);

CREATE TABLE publications (
    model TEXT NOT NULL,
    root TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, root, endpoint),
    FOREIGN KEY (model, root) REFERENCES roots DEFERRABLE INITIALLY DEFERRED
);

CREATE TABLE offers (
    offer TEXT NOT NULL,
    model TEXT NOT NULL,
    name TEXT NOT NULL,
    root TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (offer),
    UNIQUE (model, name),
    FOREIGN KEY (model, root) REFERENCES roots DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX offers_by_root ON offers (model, root);

CREATE TABLE offer_grants (
    offer TEXT NOT NULL,
    "user" TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (offer, "user"),
    FOREIGN KEY (offer) REFERENCES offers DEFERRABLE INITIALLY DEFERRED,
    FOREIGN KEY ("user") REFERENCES users DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX offer_grants_by_user ON offer_grants ("user");

CREATE TABLE remote_applications (
    model TEXT NOT NULL,
    name TEXT NOT NULL,
    id TEXT NOT NULL,
    offer TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, name),
    UNIQUE (model, id),
    FOREIGN KEY (model) REFERENCES projects DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX remote_applications_by_offer ON remote_applications (model, offer);

CREATE TABLE relations (
    model TEXT NOT NULL,
    id TEXT NOT NULL,
    "key" TEXT NOT NULL,
    root TEXT NOT NULL,
    remote TEXT NOT NULL,
    side TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, id),
    UNIQUE (model, "key"),
    FOREIGN KEY (model, root) REFERENCES roots DEFERRABLE INITIALLY DEFERRED,
    FOREIGN KEY (model, remote) REFERENCES remote_applications DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX relations_by_root ON relations (model, root, side);
CREATE INDEX relations_by_remote ON relations (model, remote);

CREATE TABLE connections (
    model TEXT NOT NULL,
    relation TEXT NOT NULL,
    offer TEXT NOT NULL,
    "user" TEXT NOT NULL,
    consumer TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, relation),
    FOREIGN KEY (model, relation) REFERENCES relations DEFERRABLE INITIALLY DEFERRED,
    FOREIGN KEY (offer) REFERENCES offers DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX connections_by_offer ON connections (offer);
CREATE INDEX connections_by_user ON connections ("user");
CREATE INDEX connections_by_consumer ON connections (model, consumer);

CREATE TABLE scopes (
    model TEXT NOT NULL,
    relation TEXT NOT NULL,
    unit TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, relation, unit),
    FOREIGN KEY (model, relation) REFERENCES relations DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX scopes_by_unit ON scopes (model, unit);

CREATE TABLE lags (
    model TEXT NOT NULL,
    unit TEXT NOT NULL,
    relation TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, unit, relation),
    FOREIGN KEY (model, relation) REFERENCES relations DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX lags_by_relation ON lags (model, relation);

CREATE TABLE deadlines (
    model TEXT NOT NULL,
    relation TEXT NOT NULL,
    evict TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, relation, evict),
    FOREIGN KEY (model, relation) REFERENCES relations DEFERRABLE INITIALLY DEFERRED
);

CREATE TABLE entity_tokens (
    model TEXT NOT NULL,
    tag TEXT NOT NULL,
    token TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, tag),
    UNIQUE (model, token),
    FOREIGN KEY (model) REFERENCES projects DEFERRABLE INITIALLY DEFERRED
);

CREATE TABLE retired_tokens (
    offer TEXT NOT NULL,
    token TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (offer, token),
    FOREIGN KEY (offer) REFERENCES offers DEFERRABLE INITIALLY DEFERRED
);

CREATE TABLE secrets (
    model TEXT NOT NULL,
    id TEXT NOT NULL,
    root TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, id),
    FOREIGN KEY (model, root) REFERENCES roots DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX secrets_by_root ON secrets (model, root);

CREATE TABLE secret_revisions (
    model TEXT NOT NULL,
    secret TEXT NOT NULL,
    revision TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, secret, revision),
    FOREIGN KEY (model, secret) REFERENCES secrets DEFERRABLE INITIALLY DEFERRED
);

CREATE TABLE secret_consumers (
    model TEXT NOT NULL,
    relation TEXT NOT NULL,
    unit TEXT NOT NULL,
    uri TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (model, relation, unit, uri),
    FOREIGN KEY (model, relation, unit) REFERENCES scopes DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX secret_consumers_by_uri ON secret_consumers (model, uri);

CREATE TABLE reads (
    offer TEXT NOT NULL,
    "number" TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (offer, "number"),
    FOREIGN KEY (offer) REFERENCES offers DEFERRABLE INITIALLY DEFERRED
);

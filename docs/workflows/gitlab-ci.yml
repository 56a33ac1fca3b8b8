# Copy to .gitlab-ci.yml. It comments on each merge request with its plan, applies that plan after the
# merge, and looks for drift whenever a pipeline schedule runs.
#
# Set these CI/CD variables, and add your cloud's login to each job:
#   TERRACE_IMAGE       an image with terrace, one version of the engine, bash, git, curl and jq
#   TERRACE_DIGEST_KEY  a long random text, masked
#   GITLAB_TOKEN        a project access token with the role Reporter and the scope api, masked

stages: [terrace]

.terrace:
  stage: terrace
  image: $TERRACE_IMAGE
  before_script:
    - set -o pipefail
    # Artifacts must lie in the checkout, where a hidden directory is no change to any root.
    - mkdir -p .review
    - |
      api() {
        local path=$1
        shift
        curl --fail --silent --show-error --location --header "Authorization: Bearer $GITLAB_TOKEN" \
          "$@" "$CI_API_V4_URL/$path"
      }
      project="projects/$CI_PROJECT_ID"
  artifacts:
    when: always
    paths: [.review/]

plan:
  extends: .terrace
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    GIT_DEPTH: "0"
  script:
    - status=0
    - terrace plan --changed --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --lock=false --out .review/plan.json || status=$?
    - terrace show .review/plan.json --format markdown >.review/plan.md
    - terrace show .review/plan.json --format html >.review/plan.html
    - api "$project/merge_requests/$CI_MERGE_REQUEST_IID/notes" --form "body=<.review/plan.md" >/dev/null
    - exit "$status"

apply:
  extends: .terrace
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: production
  resource_group: terrace
  script:
    - |
      request=$(api "$project/repository/commits/$CI_COMMIT_SHA/merge_requests" |
        jq 'map(select(.state == "merged")) | first.iid // error("no merge request made this commit")')
      pipeline=$(api "$project/merge_requests/$request/pipelines" |
        jq 'map(select(.ref | startswith("refs/merge-requests/"))) | max_by(.id).id')
      job=$(api "$project/pipelines/$pipeline/jobs?scope=success&per_page=100" |
        jq 'map(select(.name == "plan")) | first.id // error("the merge request has no successful plan")')
      api "$project/jobs/$job/artifacts/.review/plan.json" >.review/plan.json
      bot=$(api user | jq .id)
      digest=$(api "$project/merge_requests/$request/notes?sort=desc&per_page=100" | jq -er --argjson bot "$bot" '
        map(select(.author.id == $bot and (.body | startswith("<!-- terrace plan -->"))))
        | first.body | capture("Digest: .(?<it>[a-z0-9:-]+)").it')
    - terrace apply .review/plan.json --approve "$digest" --lock-timeout 15m --report-file .review/report.json

drift:
  extends: .terrace
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - status=0
    - terrace plan --all --refresh-only --detailed-exitcode --lock=false --out .review/drift.json || status=$?
    - terrace show .review/drift.json --format html >.review/drift.html
    - exit "$status"

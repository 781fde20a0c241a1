#!/bin/sh
# A CI step that runs a deploy command once a role and its policy are ready.
# An earlier step gets the id with: aws iam get-role --role-name NAME --query Role.RoleId --output text
set -eu

if [ "$#" -lt 5 ]; then
  echo "usage: $0 ROLE ROLE_UNIQUE_ID SERVICE POLICY_FILE COMMAND..." >&2
  exit 2
fi

status=0
iamready wait "$1" --role-unique-id "$2" --trusted-service "$3" --policy-document "$4" \
  --timeout "${WAIT_TIMEOUT:-5m}" || status=$?
shift 4

case "$status" in
  0) exec "$@" ;;
  1 | 2) echo "The role or this step is wrong. Running the job again will not help." >&2 ;;
  3) echo "The role was not ready in time. Running the job again may help." >&2 ;;
  4) echo "The role could not be checked. Look at this job's credentials and network." >&2 ;;
esac
exit "$status"

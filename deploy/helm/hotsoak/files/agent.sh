#!/usr/bin/env bash
# agent.sh OPTION...: runs `hotsoak health OPTION...` again and again, and keeps a condition of this
# node up to date. With CORDON_LEASE set, it also cordons the node when it fails. The DaemonSet sets
# the variables. As the pod's first process, bash also reaps the helpers that hotsoak leaves behind.
#
# It never uncordons. `kubectl cordon` changes nothing on a node that is already cordoned, so nobody
# can tell whether a person also wants the node to stay out.
# shellcheck disable=SC2016 # The $ in single quotes are jq's.
set -uo pipefail

account=/var/run/secrets/kubernetes.io/serviceaccount
server=$KUBERNETES_SERVICE_HOST
[[ $server != *:* ]] || server=[$server]
node_path=/api/v1/nodes/$HOTSOAK_NODE
lease_path=/apis/coordination.k8s.io/v1/namespaces/$(<"$account/namespace")/leases/${CORDON_LEASE:-}
# The pod has every GPU, and this tells hotsoak so. A runtime that uses CDI changes it to `void`.
export NVIDIA_VISIBLE_DEVICES=all

# Logs a line unless it repeats the last one.
say() {
  [[ $1 == "${said:-}" ]] || printf '%s\n' "$1"
  said=$1
}

# request PATH CURL_OPTION...: sets $reply and $http_status, which is 000 if no answer came.
request() {
  reply=$(
    # The token is read each time, because it expires. It must not show in the list of processes.
    curl --silent --show-error --max-time 30 --noproxy '*' --cacert "$account/ca.crt" --write-out '\n%{http_code}' \
      --header @<(printf 'Authorization: Bearer %s' "$(<"$account/token")") "${@:2}" \
      "https://$server:$KUBERNETES_SERVICE_PORT$1"
  )
  http_status=${reply##*$'\n'} reply=${reply%$'\n'*}
  [[ $http_status != 200 ]] || return 0
  say "the API server answered $http_status for $1: $(jq --raw-output .message <<<"$reply" 2>/dev/null)"
  return 1
}

# patch PATH OBJECT FILTER: applies the patch that the jq filter makes from the object. Text reaches
# the filter only as data, so no message can add a field.
patch() {
  local body
  body=$(jq --compact-output --arg status "$status" --arg code "$code" --arg line "$line" \
    --argjson faults "$faults" "$3" <<<"$2") || return
  request "$1" --request PATCH --header 'Content-Type: application/strategic-merge-patch+json' --data-raw "$body"
}

# Sets $status, $code and $line for the condition, and $faults to a JSON list of "CODE PART".
check() {
  local exit_code verdict part
  rm -f "$TMPDIR/health.json"
  timeout --kill-after 10 120 hotsoak health --brief --json "$TMPDIR/health.json" "$@" \
    >"$TMPDIR/stdout" 2>"$TMPDIR/stderr" &
  wait $!
  exit_code=$?
  line=$(head -n 1 "$TMPDIR/stdout" | head -c 1000) faults='[]'
  read -r verdict code part _ <<<"$line"
  case $exit_code$verdict in
    0PASS:) status=False code=Passed ;;
    3INCONCLUSIVE:) status=Unknown ;;
    # With 2, an output could not be written. A full disk must not hide a fault.
    [12]FAIL:)
      status=True
      faults=$(jq --null-input --compact-output --arg worst "$code $part" '[try (inputs.findings[] |
        select(.severity == "fault") | "\(.code) \(.subject.device // .subject.kind)")] |
        if . == [] then [$worst] else unique end | map(gsub(","; ""))' \
        < <(cat "$TMPDIR/health.json" 2>/dev/null))
      ;;
    *) status=Unknown code=NoVerdict line="hotsoak health exited $exit_code: $(head -c 1000 "$TMPDIR/stderr")" ;;
  esac
  # Counts and times in the free text are not worth a write.
  if [[ $status == False ]]; then result=$status; else result="$status ${line%% - *} $faults"; fi
}

set_condition() {
  request "$node_path/status" && patch "$node_path/status" "$reply" '(now | todate) as $now |
    {status: {conditions: [{type: env.CONDITION, status: $status, reason: $code, message: $line,
      lastHeartbeatTime: $now, lastTransitionTime: ([.status.conditions[]? |
        select(.type == env.CONDITION and .status == $status).lastTransitionTime][0] // $now)}]}}'
}

# Nodes that fail together must not all take the last place under the limit. So each writes a claim
# on the Lease before it counts, and counts the earlier claims as nodes that are out. The write fails
# if the Lease has changed since it was read. That holds the limit without trusting any clock.
#
# The Lease's holder and time only spare the API server: one node at a time lists the nodes.
claim() {
  request "$lease_path" || return
  if jq --exit-status '.spec | .holderIdentity and
    (now - (.renewTime[:19] + "Z" | fromdate) | fabs) < .leaseDurationSeconds' <<<"$reply" >/dev/null; then
    say "not cordoned yet: another node is being cordoned, or too many nodes are out"
    return 1
  fi
  may_have_claim=true
  patch "$lease_path" "$reply" '{
    metadata: {resourceVersion: .metadata.resourceVersion, annotations: {(env.HOTSOAK_NODE + "/claim"): "cordon"}},
    spec: {holderIdentity: env.HOTSOAK_NODE, renewTime: (now | todate | sub("Z"; ".000000Z")),
      leaseDurationSeconds: (env.INTERVAL_SECONDS | tonumber)}}' && return
  [[ $http_status != 409 ]] || may_have_claim=false
  return 1
}

# drop_claim [SPEC]: also patches the Lease's spec.
drop_claim() {
  patch "$lease_path" "${1:-null}" '{metadata: {annotations: {(env.HOTSOAK_NODE + "/claim"): null}}, spec: (. // {})}' &&
    may_have_claim=false
}

# has_room LEASE: whether one more node may be out.
has_room() {
  local lease=$1 out total
  # As a table, a node takes a few hundred bytes and not tens of thousands.
  request /api/v1/nodes --get --data includeObject=None --data-urlencode "labelSelector=$NODE_LABEL" --compressed \
    --header 'Accept: application/json;as=Table;g=meta.k8s.io;v=v1' || return
  read -r out total < <(jq --raw-output '(input.metadata.annotations // {}) as $claims | [.rows[].cells] |
    "\(map(select(.[0] != env.HOTSOAK_NODE and (.[1] != "Ready" or $claims[.[0] + "/claim"]))) | length) \(length)"' \
    <<<"$reply$lease") || return
  ((out == 0 || (out + 1) * 100 <= total * CORDON_MAX_PERCENT)) && return
  say "not cordoned: $out of $total nodes are out, and the limit is $CORDON_MAX_PERCENT%"
  return 1
}

# Fails if it must be tried again.
cordon_if_new_fault() {
  local node
  request "$node_path/status" || return
  node=$reply
  if jq --exit-status --argjson faults "$faults" \
    '$faults - (.metadata.annotations["hotsoak/cordon-faults"] // "" | split(", ")) == []' <<<"$node" >/dev/null; then
    # It was cordoned for these faults. If it is in use again, a person has decided that.
    return 0
  fi
  # Whoever ends this cordon may not know of the fault, so look again in each round.
  jq --exit-status '.spec.unschedulable | not' <<<"$node" >/dev/null || return
  claim || return
  # The turn stays taken at the limit, so that other nodes do not list again within the interval.
  has_room "$reply" || { drop_claim; return 1; }
  # With the version, this fails if a person has cordoned the node meanwhile.
  if patch "$node_path" "$node" '{spec: {unschedulable: true}, metadata: {resourceVersion: .metadata.resourceVersion,
    annotations: {"hotsoak/cordon-reason": $line, "hotsoak/cordon-faults":
      (.metadata.annotations["hotsoak/cordon-faults"] // "" | split(", ") + $faults | unique | join(", "))}}}'; then
    say "cordoned this node"
    drop_claim '{"holderIdentity": null}'
    return 0
  fi
  # After any other failure the cordon may still arrive, so the claim stays until the next round.
  [[ $http_status != 409 ]] || drop_claim '{"holderIdentity": null}'
  return 1
}

# After a pass, the same fault cordons again. The reason stays for as long as the cordon does.
forget_faults() {
  request "$node_path/status" || return
  jq --exit-status '.metadata.annotations["hotsoak/cordon-faults"] or
    (.metadata.annotations["hotsoak/cordon-reason"] and (.spec.unschedulable | not))' <<<"$reply" >/dev/null || return 0
  patch "$node_path" "$reply" '{metadata: {annotations: ({"hotsoak/cordon-faults": null} +
    if .spec.unschedulable then {} else {"hotsoak/cordon-reason": null} end)}}'
}

# Fails if it must be tried again.
update_cordon() {
  case $status in
    True) cordon_if_new_fault ;;
    False) forget_faults ;;
  esac
}

driver_version() { cat "${HOTSOAK_SYSTEM_ROOT:-}/sys/module/nvidia/version" 2>/dev/null; }

# The first process of a container ignores signals that it does not handle.
trap 'exit 0' TERM INT
first_driver=$(driver_version) written='' slept=0 cordon_is_due=false
# The pod before this one may have ended with a claim.
may_have_claim=true
# A random first pause spreads out the pods that start together.
pause=$((1 + RANDOM % INTERVAL_SECONDS))

while true; do
  check "$@"
  # The container has the old driver's libraries, which do not work with the new one.
  driver=$(driver_version)
  if [[ -n $driver && $driver != "$first_driver" ]]; then
    say "the driver is now $driver, so this container must restart"
    exit 0
  fi

  if [[ $result != "$written" ]] || ((slept >= HEARTBEAT_SECONDS)); then
    [[ $result == "$written" ]] || say "$line"
    if set_condition; then written=$result slept=0 cordon_is_due=true; else written=''; fi
  fi
  if [[ -n ${CORDON_LEASE:-} && $result == "$written" ]]; then
    ! $may_have_claim || drop_claim
    ! $cordon_is_due || ! update_cordon || cordon_is_due=false
  fi

  sleep "$pause" &
  wait $!
  slept=$((slept + pause)) pause=$INTERVAL_SECONDS
done

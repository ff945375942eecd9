#!/usr/bin/env bash
# Cuts a worker off from its coordinator, between two network namespaces, and compares the results
# with an undisturbed run. Needs root and iproute2, and leaves the host's own network alone.
set -euo pipefail

if [[ $# -ne 2 ]]; then
    echo "usage: $0 BINARY DATA (a dataset of about colon's size)" >&2
    exit 2
fi
binary=$(realpath "$1")
study=(run "$(realpath "$2")" --repeats 30)
common=(--access key --threads 1 --silence 2)
near=genequorum-near-$$
far=genequorum-far-$$
scratch=$(mktemp -d)

clean_up() {
    jobs -p | xargs -r kill 2>/dev/null || true
    ip netns delete "$near" 2>/dev/null || true
    ip netns delete "$far" 2>/dev/null || true
    rm -rf "$scratch"
}
trap clean_up EXIT
cd "$scratch"

# Waits up to a minute for COUNT lines with TEXT in LOG.
await() {
    local count=$1 text=$2 log=$3
    for _ in {1..1200}; do
        [[ -f $log && $(grep -c "$text" "$log") -ge $count ]] && return
        sleep 0.05
    done
    tail "$log" >&2
    echo "$log has fewer than $count lines with '$text'" >&2
    exit 1
}

# While the bridge's port is disabled, packets vanish both ways and neither side is told.
cut_off() { bridge -n "$near" link set dev near state 0; }
heal() { bridge -n "$near" link set dev near state 3; }

"$binary" "${study[@]}" --out calm >calm.log 2>&1

ip netns add "$near"
ip netns add "$far"
ip -n "$near" link add switch type bridge
ip -n "$near" link add near type veth peer name far netns "$far"
ip -n "$near" address add 10.77.0.1/24 dev switch
ip -n "$far" address add 10.77.0.2/24 dev far
ip -n "$near" link set near master switch
for link in lo switch near; do ip -n "$near" link set "$link" up; done
ip -n "$far" link set far up

ip netns exec "$near" timeout 600 "$binary" "${study[@]}" --out cut --listen 10.77.0.1:0 \
    "${common[@]}" >coordinator.log 2>&1 &
coordinator=$!
ip netns exec "$far" timeout 600 "$binary" worker "${common[@]}" 2>far.log &
far_worker=$!

# First the only worker is cut off, so that the study can go on only when it is back.
await 1 "dataset received" far.log
cut_off
await 1 "worker lost.*silent" coordinator.log
await 1 "coordinator lost" far.log
heal
await 2 "worker joined" coordinator.log

# Then it is cut off for good, and another takes over its tasks.
sleep 0.5
cut_off
ip netns exec "$near" timeout 600 "$binary" worker "${common[@]}" 2>near.log &
near_worker=$!
await 2 "worker lost.*silent" coordinator.log
for process in "$coordinator" "$near_worker" "$far_worker"; do wait "$process"; done

for file in calm/*.csv calm/models/*.json; do cmp "$file" "cut/${file#calm/}"; done
grep -E "worker (joined|lost)" coordinator.log
echo "The results are byte-identical."

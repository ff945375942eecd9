#!/usr/bin/env bash
# Copies files to and from a study's volume, through a pod that lasts only as long as the copy.
#
#   volume.sh [OPTIONS] put CLAIM FILE...       creates the claim if it is missing
#   volume.sh [OPTIONS] get CLAIM FOLDER [TO]   TO must not exist; by default it is FOLDER's name
#
#   -n NAMESPACE   default: that of kubectl's context
#   -s SIZE        of a new claim (default: 10Gi)
#   -c CLASS       the storage class of a new claim (default: the cluster's)
#   -i IMAGE       any image with sleep, tar and gzip (default: docker.io/library/busybox:1.37)
#   -u USER        the chart's podSecurityContext.runAsUser and fsGroup (default: 65532)
set -euo pipefail

fail() { echo "volume.sh: $*" >&2; exit 2; }
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2; exit 2; }
kube() { kubectl ${namespace:+--namespace "$namespace"} "$@"; }

create_claim() {
  kube create -f - >&2 <<YAML
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: "$claim"}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: "$size"}}
  ${class:+storageClassName: $class}
YAML
}

start_pod() {
  pod=$(kube create -o name -f - <<YAML
apiVersion: v1
kind: Pod
metadata:
  generateName: "$claim-copy-"
  labels: {app.kubernetes.io/name: genequorum, app.kubernetes.io/component: copy}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  automountServiceAccountToken: false
  securityContext:
    runAsNonRoot: true
    runAsUser: $user
    runAsGroup: $user
    fsGroup: $user
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  # While a coordinator runs, only its node can mount the volume.
  affinity:
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector: {matchLabels: {genequorum/claim: "$claim"}}
  containers:
    - name: copy
      image: "$image"
      # It ends by itself if this script is killed.
      command: [sleep, "14400"]
      workingDir: /data
      resources: {requests: {cpu: 10m, memory: 32Mi}}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: "$claim"}}]
YAML
  )
  kube wait --for=condition=Ready --timeout=5m "$pod" >/dev/null || {
    kube describe "$pod" | sed -n '/^Events:/,$p' >&2
    exit 1
  }
}

clean_up() {
  [[ -z $partial ]] || rm -rf -- "$partial"
  [[ -z $pod ]] || kube delete "$pod" >/dev/null
}

# Both directions use gzip, whose checksum shows a stream that was cut short.
put() {
  local file existing members=()
  for file; do
    [[ -r $file ]] || fail "cannot read $file"
    members+=(-C "$(cd -- "$(dirname -- "$file")" && pwd)" "./$(basename -- "$file")")
  done
  existing=$(kube get pvc "$claim" --ignore-not-found -o name)
  [[ -n $existing ]] || create_claim
  start_pod
  tar -chf - "${members[@]}" | gzip -1 | kube exec -i "$pod" -- tar -xzof -
}

get() {
  local to=${2:-$(basename -- "$1")}
  [[ ! -e $to ]] || fail "$to exists; name another folder after $1"
  kube get pvc "$claim" >/dev/null
  mkdir -- "$to.partial"
  partial=$to.partial
  start_pod
  kube exec "$pod" -- tar -czf - -C "$1" . | gzip -d | (cd -- "$partial" && tar -xof -)
  mv -- "$partial" "$to"
}

namespace='' size=10Gi class='' image=docker.io/library/busybox:1.37 user=65532 pod='' partial=''
while getopts n:s:c:i:u: option; do
  case $option in
    n) namespace=$OPTARG ;;
    s) size=$OPTARG ;;
    c) class=$OPTARG ;;
    i) image=$OPTARG ;;
    u) user=$OPTARG ;;
    *) usage ;;
  esac
done
shift $((OPTIND - 1))
[[ $# -ge 3 && $1 == put || ($# -eq 3 || $# -eq 4) && $1 == get ]] || usage
claim=$2
[[ $claim =~ ^[a-z0-9][-a-z0-9.]*$ ]] || fail "a claim's name has only a-z, 0-9, - and . in it: $claim"
trap clean_up EXIT
"$1" "${@:3}"

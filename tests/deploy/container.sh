#!/bin/bash
# Builds the Dockerfile and runs the image, with no Docker engine and no image registry.
# Run as root on Debian, with buildah, debootstrap, iproute2, curl and jq:
#
#     tests/deploy/container.sh WORK_FOLDER
#
# The base image is made once and kept in WORK_FOLDER, which grows to about 6 GB.
set -euo pipefail

work=$(realpath -m "${1:?give a work folder}")
repository=$(realpath "$(dirname "$0")/../..")
export BUILDAH_ISOLATION=chroot
buildah=(buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run")

build() {
    mkdir -p "$work"
    if ! "${buildah[@]}" images base >/dev/null 2>&1; then
        debootstrap --variant=minbase --include=python3,python3-venv bookworm "$work/debian"
        scratch=$("${buildah[@]}" from scratch)
        "${buildah[@]}" add "$scratch" "$work/debian" /
        "${buildah[@]}" commit --rm "$scratch" base
        rm -r "$work/debian"
    fi
    "${buildah[@]}" rmi sparsephase >/dev/null 2>&1 || true
    # pip trusts what this machine trusts. Only Docker's image format keeps a health check.
    "${buildah[@]}" build --format docker --build-arg BASE=localhost/base \
        --volume /etc/ssl/certs/ca-certificates.crt:/etc/ssl/certs/ca-certificates.crt:ro \
        --tag sparsephase "$repository"
}

pass() { echo "ok: $*"; }
config() { "${buildah[@]}" inspect --type image sparsephase | jq -r ".Docker.config | $1"; }
status() { curl --silent --output /dev/null --write-out '%{http_code}' "$@"; }
inside() { "${buildah[@]}" run "$container" -- "$@"; }
eventually() {
    for _ in $(seq 900); do "$@" >/dev/null 2>&1 && return; sleep 2; done
    echo "gave up waiting for: $*" >&2
    return 1
}
serve_pid() { inside cat serve.pid; }
start() {
    mapfile -t command < <(config '.Entrypoint + .Cmd | .[]')
    inside sh -c 'echo $$ >serve.pid; exec "$@"' - "${command[@]}" >"$work/log" 2>&1 &
    runner=$!
    eventually inside "${health[@]}"
}
stop() {
    kill -TERM "$(serve_pid)"
    wait "$runner"
    runner=
}
clean_up() {
    [[ -z ${runner:-} ]] || stop || true
    cat "$work/log"
    "${buildah[@]}" rm "$container" >/dev/null
}
kernels() { inside find /data -name '*.nbc'; }
processes() { pgrep --uid 10001 --ns $$ --nslist net "$@" || true; }

check() {
    ip link set lo up
    container=$("${buildah[@]}" from sparsephase)
    trap clean_up EXIT
    # What a container with --cpus 1 --memory 1500m is told. Nothing enforces it here.
    mkdir -p "$work/cgroup"
    echo "100000 100000" >"$work/cgroup/cpu.max"
    echo $((1500 * 1024 * 1024)) >"$work/cgroup/memory.max"
    mount --bind "$work/cgroup" /sys/fs/cgroup # in this script's own mount namespace
    sizes='from sparsephase.app.jobs.machine import *; print(default_workers(), memory_bytes() >> 20)'
    [[ $(inside python -c "$sizes") == "1 1500" ]]
    pass "the container's limits are read"
    mapfile -t health < <(config '.Healthcheck.Test[1:][]')

    if inside "${health[@]}" 2>/dev/null; then exit 1; fi
    start
    pass "the health check fails before the server starts, and passes after, with no network"
    [[ $(inside id -u) == 10001 && $(ps -o uid= "$(serve_pid)") -eq 10001 ]]
    pass "not root"
    link=$(grep -o 'http://.*token=.*' "$work/log")
    [[ $(status http://localhost:8050/) == 401 ]]
    [[ $(status --location --cookie-jar "$work/cookies" "$link") == 200 ]]
    [[ $(status --cookie "$work/cookies" http://localhost:8050/_dash-layout) == 200 ]]
    pass "the page needs the printed token"

    ready='from sparsephase.app.jobs.client import Client; exit(not all(Client("/data").compiled()))'
    inside python -c "$ready"
    for link in recovery 'regression?loss=logistic' transition penalties close-up image data plan; do
        inside sparsephase view "$link" --json >/dev/null
    done
    [[ -z $(kernels) ]]
    pass "every page's kernels came with the image"

    simulate=(sparsephase simulate recovery --penalty l1 --rho 0.1 --alpha 0.2,0.6 --json)
    first=$(inside "${simulate[@]}" --n 200 --trials 20 2>/dev/null)
    [[ $(jq -c 'map(.recovered)' <<<"$first") =~ ^\[0(\.0)?,1(\.0)?\]$ ]]
    pass "a simulation fails below the boundary and recovers above it"
    if refusal=$(inside "${simulate[@]}" --n 50000 --trials 1 2>&1); then exit 1; fi
    grep "of memory" <<<"$refusal"
    used=$(for pid in $(processes); do grep '^Pss:' "/proc/$pid/smaps_rollup"; done |
        awk '{ sum += $2 } END { print int(sum / 1024) }')
    ((used < 1500))
    pass "within the memory limit, at $used MiB"

    stop
    sleep 2
    [[ -z $(processes --runstates R,S,D) ]]
    pass "SIGTERM gives exit code 0 and leaves no process"
    start
    inside sparsephase store list | grep done
    [[ $(inside "${simulate[@]}" --n 200 --trials 20) == "$first" && -z $(kernels) ]]
    stop
    pass "results outlive a restart, and nothing is compiled"
}

build
unshare --net --mount bash -c "$(declare -p work buildah; declare -f); set -euo pipefail; check"

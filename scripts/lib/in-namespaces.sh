#!/usr/bin/env bash
# Runs a command as four MPI ranks, each with its own network and host name. They are joined by a
# bridge in a fifth namespace, where mpirun is, so no packet reaches this machine's own network.
set -euo pipefail

# mpirun calls this script in place of ssh, with a host and a shell command.
if [[ $1 == --enter ]]; then
  exec ip netns exec "$NAMESPACES-${2##*.}" unshare --uts sh -c "hostname node${2##*.}; ${*:3}"
fi

export NAMESPACES=gridwalk-$$
hub=$NAMESPACES-hub
trap 'xargs -n 1 ip netns delete <<<"$(echo "$NAMESPACES"-{hub,1,2,3,4})"' EXIT

ip netns add "$hub"
ip -n "$hub" link set lo up
ip -n "$hub" link add net type bridge
ip -n "$hub" address add 10.0.0.100/24 dev net
ip -n "$hub" link set net up
for node in 1 2 3 4; do
  own=$NAMESPACES-$node
  ip netns add "$own"
  ip -n "$hub" link add "port$node" type veth peer name net netns "$own"
  ip -n "$hub" link set "port$node" master net up
  ip -n "$own" address add "10.0.0.$node/24" dev net
  ip -n "$own" link set net up
  ip -n "$own" link set lo up
done

export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=net OMPI_MCA_oob_tcp_if_include=net
ip netns exec "$hub" mpirun --mca plm_rsh_agent "$(realpath "$0") --enter" \
  --mca plm_rsh_no_tree_spawn 1 --bind-to none --host 10.0.0.1,10.0.0.2,10.0.0.3,10.0.0.4 "$@"

package e2e

import (
	"fmt"
	"time"

	"flashgate/internal/testkit"
)

var failoverFaults = []scenario{
	{name: "Sentinel failover with wait_replicas", prepare: sentinelFailover(1), once: true},
	{name: "cluster failover as planned", prepare: plannedClusterFailover, once: true},
	{name: "cluster master killed with wait_replicas", prepare: clusterMasterKilled},
	{name: "slot moved", prepare: moveSlot(0)},
	{name: "slot moved with wait_replicas", prepare: moveSlot(1)},
}

// sentinelFailover kills a master whose last orders have not reached its replica.
func sentinelFailover(waitReplicas int) func(*trial) func() {
	return func(r *trial) func() {
		master := testkit.StartRedis(r.t)
		replica, link := master.StartReplica(r.t)
		sentinel := testkit.StartSentinel(r.t, master)
		r.topology = sentinel.Settings()
		r.topology.WaitReplicas = waitReplicas
		ordersAt := func(server *testkit.Redis) int64 { return server.Client.LLen(r.t.Context(), faultKeys.Winners).Val() }
		return func() {
			if waitReplicas == 0 {
				link.Hold()
				r.sell(40)
			} else {
				r.felt(link.Hold)
			}
			testkit.Eventually(r.t, "the replica lags", func() bool { return ordersAt(replica) < ordersAt(master) })
			master.Kill()
			link.Cut()
			sentinel.FailOver(r.t, replica)
			if waitReplicas > 0 {
				replica.StartReplica(r.t)
			}
		}
	}
}

// plannedClusterFailover loses nothing even without wait_replicas: the master waits for its replica.
// It strikes once, because Redis lets no node win a second election within several node time-outs.
func plannedClusterFailover(r *trial) func() {
	cluster := testkit.RedisSetup{}.StartCluster(r.t)
	master := cluster.MasterOf(faultKeys.State)
	replica := cluster.AddReplica(r.t, master)
	r.topology = cluster.Settings()
	return func() {
		// Redis gives up a failover that has taken five seconds.
		var asked time.Time
		testkit.Eventually(r.t, "the replica has become the master", func() bool {
			if time.Since(asked) > 6*time.Second && replica.Shows("replication", "master_link_status:up") {
				r.stir()
				replica.Do(r.t, "cluster failover")
				asked = time.Now()
			}
			return master.Shows("replication", "role:slave")
		})
	}
}

func clusterMasterKilled(r *trial) func() {
	cluster := testkit.RedisSetup{}.StartCluster(r.t)
	master := cluster.MasterOf(faultKeys.State)
	replica := cluster.AddReplica(r.t, master)
	r.topology = cluster.Settings()
	r.topology.WaitReplicas = 1
	return func() {
		r.felt(master.Kill)
		r.linger()
		replica.Do(r.t, "cluster failover takeover")
		master, replica = replica, cluster.AddReplica(r.t, replica)
	}
}

// moveSlot takes the steps of `redis-cli --cluster reshard`, and dwells where the sale's keys are on two nodes.
func moveSlot(waitReplicas int) func(*trial) func() {
	return func(r *trial) func() {
		cluster := testkit.RedisSetup{}.StartCluster(r.t)
		slot, from, to := cluster.Slot(faultKeys.State), cluster.Nodes[0], cluster.Nodes[1]
		if slot >= testkit.HalfOfSlots {
			from, to = to, from
		}
		for range waitReplicas {
			cluster.AddReplica(r.t, from)
			cluster.AddReplica(r.t, to)
		}
		r.topology = cluster.Settings()
		r.topology.WaitReplicas = waitReplicas
		moveOneKey := func() bool {
			keys := from.Client.ClusterGetKeysInSlot(r.t.Context(), slot, 100).Val()
			if len(keys) > 0 {
				from.Do(r.t, fmt.Sprintf("migrate 127.0.0.1 %d %s 0 60000 replace", to.Port, keys[r.random.IntN(len(keys))]))
			}
			return len(keys) > 0
		}
		return func() {
			to.Do(r.t, fmt.Sprint("cluster setslot ", slot, " importing ", from.ID()))
			from.Do(r.t, fmt.Sprint("cluster setslot ", slot, " migrating ", to.ID()))
			r.felt(func() { moveOneKey() })
			for moveOneKey() {
				r.linger()
			}
			for _, node := range []*testkit.Redis{to, from} {
				node.Do(r.t, fmt.Sprint("cluster setslot ", slot, " node ", to.ID()))
			}
			from, to = to, from
		}
	}
}

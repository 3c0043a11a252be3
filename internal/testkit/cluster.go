package testkit

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"flashgate/internal/config"
)

// HalfOfSlots is the first slot of a new cluster's second master.
const HalfOfSlots = 8192

// Cluster is a Redis Cluster of two masters. Like Sentinel, it fails over only when told to.
type Cluster struct {
	// Nodes are the first two masters, then the replicas in the order in which they were added.
	Nodes []*Redis
}

// StartCluster shares the slots evenly.
func (s RedisSetup) StartCluster(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{}
	for i := range 2 {
		node := s.startClusterNode(t)
		node.Do(t, fmt.Sprint("cluster set-config-epoch ", i+1))
		if err := node.Client.ClusterAddSlotsRange(context.Background(), i*HalfOfSlots, (i+1)*HalfOfSlots-1).Err(); err != nil {
			t.Fatal(err)
		}
		c.join(t, node)
	}
	for _, node := range c.Nodes {
		awaitClusterState(t, node)
	}
	return c
}

func (s RedisSetup) startClusterNode(t testing.TB) *Redis {
	t.Helper()
	options := []string{"--cluster-enabled", "yes", "--cluster-require-full-coverage", "no", "--cluster-node-timeout", "600000"}
	// Redis 6.2 has no setting for the port of the cluster bus, and takes the one 10000 above the server's.
	if version, _ := exec.Command(Program(t, "redis-server", "redis-server"), "--version").Output(); !strings.Contains(string(version), " v=6.") {
		options = append(options, "--cluster-port", strconv.Itoa(FreePort(t)))
	}
	return s.Start(t, options...)
}

func awaitClusterState(t testing.TB, node *Redis) {
	t.Helper()
	Eventually(t, "the cluster has formed", func() bool {
		info := node.Client.ClusterInfo(context.Background()).Val()
		return strings.Contains(info, "cluster_state:ok") && strings.Contains(info, "cluster_slots_ok:16384")
	})
}

// join introduces a node to each of the others, which is quicker than their gossip.
func (c *Cluster) join(t testing.TB, node *Redis) {
	t.Helper()
	for _, other := range c.running() {
		busPort := other.Client.ConfigGet(context.Background(), "cluster-port").Val()["cluster-port"]
		node.Do(t, fmt.Sprintf("cluster meet 127.0.0.1 %d %s", other.Port, busPort))
		Eventually(t, "two nodes know each other", func() bool { return node.view(other) != nil && other.view(node) != nil })
	}
	c.Nodes = append(c.Nodes, node)
}

func (c *Cluster) running() []*Redis {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(node *Redis) bool { return node.Exited() })
}

// ID is a node's name in its cluster.
func (r *Redis) ID() string { return r.Client.ClusterMyID(context.Background()).Val() }

// view is the line of r's CLUSTER NODES about another node, split into fields; nil if r does not know it.
func (r *Redis) view(of *Redis) []string {
	id := of.ID()
	for line := range strings.Lines(r.Client.ClusterNodes(context.Background()).Val()) {
		if strings.HasPrefix(line, id+" ") {
			return strings.Fields(line)
		}
	}
	return nil
}

// AddReplica returns once the new node has caught up with master, and all nodes know it as a replica.
func (c *Cluster) AddReplica(t testing.TB, master *Redis) *Redis {
	t.Helper()
	replica := master.setup.startClusterNode(t)
	c.join(t, replica)
	awaitClusterState(t, replica)
	replica.Do(t, "cluster replicate "+master.ID())
	master.awaitReplica(t, replica)
	for _, node := range c.running() {
		Eventually(t, "the replica is known as one", func() bool { return slices.Contains(node.view(replica), master.ID()) })
	}
	return replica
}

// AddMaster adds a third master with one slot, so that the cluster has a majority when another dies.
func (c *Cluster) AddMaster(t testing.TB) {
	t.Helper()
	master := c.Nodes[0].setup.startClusterNode(t)
	master.Do(t, "cluster set-config-epoch 3")
	c.join(t, master)
	awaitClusterState(t, master)
	c.Assign(t, "a key that nobody uses", master)
	for _, node := range c.Nodes {
		Eventually(t, "the master is known as one", func() bool {
			return strings.Contains(node.Client.ClusterInfo(context.Background()).Val(), "cluster_size:3")
		})
	}
}

// Slot is the slot of key.
func (c *Cluster) Slot(key string) int {
	return int(c.running()[0].Client.ClusterKeySlot(context.Background(), key).Val())
}

// Assign gives key's slot, which must be empty, to a master.
func (c *Cluster) Assign(t testing.TB, key string, master *Redis) {
	t.Helper()
	if from := c.MasterOf(key); from != master {
		master.Do(t, fmt.Sprint("cluster setslot ", c.Slot(key), " importing ", from.ID()))
		for _, node := range []*Redis{master, from} {
			node.Do(t, fmt.Sprint("cluster setslot ", c.Slot(key), " node ", master.ID()))
		}
	}
}

// MasterOf finds the running node that holds key's slot, or nil.
func (c *Cluster) MasterOf(key string) *Redis {
	slot := c.Slot(key)
	for _, node := range c.running() {
		//nolint:staticcheck // its successor needs Redis 7.0, and 6.2 is supported
		for _, held := range node.Client.ClusterSlots(context.Background()).Val() {
			if held.Start <= slot && slot <= held.End && held.Nodes[0].ID == node.ID() {
				return node
			}
		}
	}
	return nil
}

// Settings reach the cluster through either of its first masters.
func (c *Cluster) Settings() *config.Redis {
	settings := c.Nodes[0].Settings()
	settings.Mode, settings.URL = config.Cluster, settings.URL+"?addr="+Address(c.Nodes[1].Port)
	return settings
}

// StartWithSlots starts one server that holds every slot. Like a managed Redis behind a single address, it
// redirects nothing, and refuses a command whose keys lie in several slots.
func (s RedisSetup) StartWithSlots(t testing.TB) *Redis {
	t.Helper()
	node := s.startClusterNode(t)
	if err := node.Client.ClusterAddSlotsRange(context.Background(), 0, 2*HalfOfSlots-1).Err(); err != nil {
		t.Fatal(err)
	}
	awaitClusterState(t, node)
	return node
}

package node

import (
	"time"

	"flashgate/backend/ledger"
	"flashgate/internal/config"
)

// Check is what reading the file leaves undone: it reads the database's URL, if a worker would. Nodes with other
// roles start whatever that says, so it is no mistake of the file as such.
func Check(cfg *config.Config) (warnings []string, err error) {
	warnings = cfg.Warnings(time.Now())
	if !needsWorker(cfg) {
		return warnings, nil
	}
	ofDatabase, err := ledger.Check(cfg.Orders.Database)
	return append(warnings, ofDatabase...), err
}

// warnings are those that concern this node's roles.
func (n *Node) warnings(cfg *config.Config) []string {
	if !n.roles.Worker {
		return cfg.Warnings(time.Now())
	}
	// A URL that cannot work has already ended the start.
	warnings, _ := Check(cfg)
	return warnings
}

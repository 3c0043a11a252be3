// Command flashgate is an edge gateway for shops that run flash sales.
package main

import (
	"os"
	_ "time/tzdata" // the timezone setting must work in an empty container and on Windows

	"flashgate/cli"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		relaxTimers()
	}
	os.Exit(cli.Run(os.Args[1:], os.Stdout, os.Stderr))
}

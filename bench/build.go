package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// prepareBinaries turns the options' builds into absolute paths of binaries, and builds those that do not exist yet.
func (o *options) prepareBinaries() (err error) {
	if o.baseline != "" {
		if o.baseline, err = findBinary(o.baseline); err != nil {
			return err
		}
	}
	switch {
	case o.profile != "":
		// This program stands in for flashgate while it is profiled.
		return nil
	case o.flashgate == "":
		log.Print("building the working tree")
		o.flashgate, err = buildRelease(".")
	default:
		o.flashgate, err = findBinary(o.flashgate)
	}
	return err
}

// findBinary fails at once for a wrong path, which would otherwise show only when a row needs the binary.
func findBinary(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return exec.LookPath(absolute)
}

// buildRelease builds the source in a folder as a release is built, and returns the binary's path.
func buildRelease(source string) (string, error) {
	folder, err := os.MkdirTemp("", "build-")
	if err != nil {
		return "", err
	}
	binary := filepath.Join(folder, "flashgate")
	return binary, execute("env", "CGO_ENABLED=0", "go", "build", "-C", source, "-pgo=release.pgo", "-o", binary, ".")
}

func execute(program string, arguments ...string) error {
	command := exec.Command(program, arguments...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", command, err, output)
	}
	return nil
}

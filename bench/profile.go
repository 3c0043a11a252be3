package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"

	"flashgate/cli"
)

// profileVariable makes this program be flashgate, and profile itself into the folder that it names.
// So the product needs no profiling switch.
const profileVariable = "FLASHGATE_BENCH_PROFILES"

func profileFolder() string { return filepath.Join(os.TempDir(), fmt.Sprint("profiles-", os.Getpid())) }

func (l *lab) profiledCommand() []string {
	self, err := os.Executable()
	l.must(err)
	l.must(os.MkdirAll(profileFolder(), 0o755))
	return []string{"env", profileVariable + "=" + profileFolder(), self}
}

func serveProfiled(folder string) (exitCode int) {
	file, err := os.CreateTemp(folder, "*.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer pprof.StopCPUProfile()
	return cli.Run(os.Args[1:], os.Stdout, os.Stderr)
}

func mergeProfiles(into string) error {
	parts, _ := filepath.Glob(filepath.Join(profileFolder(), "*.pprof"))
	output, err := exec.Command("go", append([]string{"tool", "pprof", "-proto", "-output", into}, parts...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("merge the profiles: %w: %s", err, output)
	}
	return nil
}

package unattended

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// The sandbox's own tests show what a namespace keeps out. This test shows which programs run inside one.
func TestChecksAreOfflineUnlessTheTaskAllowsTheNetwork(t *testing.T) {
	ours, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		t.Fatal(err)
	}
	p := newProject(t, "")
	p.defineAgent("worker", `readlink /proc/self/ns/net >"$shared/agent"; `+finishesStep)
	check := func() (online bool, r runReport) {
		p.Must("step", "add", "Look", "--check", "readlink /proc/self/ns/net >"+p.shared+"/check")
		r = p.startRun("--executor", "worker")(0, sealed)
		return strings.TrimSpace(p.readShared("check")) == ours, r
	}
	if online, r := check(); online == slices.Contains(r.Sandbox.Enforced, "offline checks have only a loopback of their own") {
		t.Errorf("the check's being online is %v, under %+v", online, r.Sandbox)
	}
	p.wantIn(p.readShared("agent"), ours)
	p.Must("task", "edit", "--network")
	if online, _ := check(); !online {
		t.Error("the check is offline although the task allows the network")
	}
}

func TestSharedMemoryIsWritableOnlyIfTheRunSaysSo(t *testing.T) {
	dir, err := os.MkdirTemp("/dev/shm", "stepseal-test") //nolint:usetesting // It has to be in that folder.
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	p := newProjectIn(t, "/tmp", "", withCheck("s1")) // A project in shared memory would keep all of it read-only.
	p.defineAgent("worker", fmt.Sprintf("touch %s/mine; %s", dir, finishesStep))
	box := p.startRun("--executor", "worker")(0, sealed).Sandbox
	if said := box.Mechanism == "none" || slices.Contains(box.Writable, "/dev/shm"); said != p.Exists(dir+"/mine") {
		t.Errorf("that it could write there is %v, under %+v", !said, box)
	}
}

package store

import (
	"crypto/sha256"
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
)

// The keys are part of the stored format.
const (
	// These two keys have no value. Every start writes them; see [Store.prepare].
	lowestKey  = " "
	highestKey = "~"

	contractPrefix = "contract/"
	worktreePrefix = "place/"

	headKind       = "head" // the version, which every write of a contract compares
	eventKind      = "event"
	checkpointKind = "checkpoint"
	handoffKind    = "handoff"
	evidenceKind   = "evidence"
	treeKind       = "tree" // evidence ids, by the tree that they are bound to
	ticketKind     = "ticket"
	promptKind     = "prompt"
	activityKind   = "activity"
)

// padded formats a number with leading zeros, so that keys sort in numeric order.
func padded[N ~int | ~int64](n N) string { return fmt.Sprintf("%010d", int64(n)) }

func contractKey(task contract.TaskID) string { return contractPrefix + padded(task) }

// kindPrefix returns the key prefix of a task's records of one kind.
func kindPrefix(task contract.TaskID, kind string) string {
	return "task/" + padded(task) + "/" + kind + "/"
}

func treePrefix(task contract.TaskID, tree string) string {
	return kindPrefix(task, treeKind) + tree + "/"
}

// receiptKey hashes the caller's key, which may be longer than Badger allows.
func receiptKey(key string) string { return fmt.Sprintf("receipt/%x", sha256.Sum256([]byte(key))) }

// recordKey returns the key of one of a task's numbered records.
func recordKey[N ~int | ~int64](task contract.TaskID, kind string, n N) string {
	return kindPrefix(task, kind) + padded(n)
}

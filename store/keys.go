package store

import (
	"crypto/sha256"
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
)

// The keys are part of the stored format. Every value is JSON, in which a field may be added,
// but is never renamed or reused. T is a task's number and N is an item's, both [padded].
//
//	contract/T             the contract as it is now
//	task/T/head/           its version
//	task/T/event/N         the change that made version N; replaying these gives the contract
//	task/T/checkpoint/N    a checkpoint
//	task/T/handoff/N       handoff.md as it was at that checkpoint
//	task/T/evidence/N      a check's result
//	task/T/tree/TREE/N     an index of the results by git tree
//	task/T/ticket/N        a ticket
//	task/T/prompt/N        a prompt, as format 1 kept it
//	task/T/activity/       what else format 1 kept of the conversations
//	place/WORKTREE         a worktree's current task and conversations
//	receipt/SHA256         the answer to a write that was given --key, by the key's hash
//	undo                   the values that a pull is replacing, until the pull is stored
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

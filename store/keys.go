package store

import (
	"crypto/sha256"
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
)

// The keys are part of the stored format.
const (
	// These two hold nothing. Every start writes them; see [Store.prepare].
	lowestKey  = " "
	highestKey = "~"

	contractPrefix = "contract/"
	placePrefix    = "place/"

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

// number is padded so that keys sort as their numbers do.
func number[N ~int | ~int64](n N) string { return fmt.Sprintf("%010d", int64(n)) }

func contractKey(task contract.TaskID) string { return contractPrefix + number(task) }

// under is the prefix of a task's records of one kind.
func under(task contract.TaskID, kind string) string {
	return "task/" + number(task) + "/" + kind + "/"
}

func treePrefix(task contract.TaskID, tree string) string { return under(task, treeKind) + tree + "/" }

// receiptKey is hashed, since a caller's key may be longer than Badger's can.
func receiptKey(key string) string { return fmt.Sprintf("receipt/%x", sha256.Sum256([]byte(key))) }

package workspace

import (
	"context"
	"slices"
	"strings"
)

// indexEntry is a record of `git ls-files -v --stage`, which has the form "TAG MODE ID STAGE\tPATH".
type indexEntry string

func (e indexEntry) path() string { return string(e[strings.IndexByte(string(e), '\t')+1:]) }

func (e indexEntry) item() treeItem {
	fields := strings.SplitN(string(e), " ", 4)
	return treeItem{mode: fields[1], id: fields[2]}
}

func (e indexEntry) isSubmodule() bool { return strings.HasPrefix(string(e[2:]), modeSubmodule) }

// isOrdinary returns false for a submodule, a side of a conflict, and a file that is marked
// assume-unchanged or skip-worktree.
func (e indexEntry) isOrdinary() bool { return e[0] == 'H' && !e.isSubmodule() }

// indexEntries are the entries of an index, sorted by path.
type indexEntries []indexEntry

func readIndexEntries(ctx context.Context, g git) (indexEntries, error) {
	out, _, err := g.call(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	entries := make(indexEntries, 0, strings.Count(out, "\x00"))
	for record := range strings.SplitSeq(out, "\x00") {
		if record != "" {
			entries = append(entries, indexEntry(record))
		}
	}
	return entries, nil
}

// between returns the entries from one path up to, but not including, another.
func (entries indexEntries) between(from, to string) indexEntries {
	compare := func(entry indexEntry, path string) int { return strings.Compare(entry.path(), path) }
	start, _ := slices.BinarySearchFunc(entries, from, compare)
	end, _ := slices.BinarySearchFunc(entries, to, compare)
	return entries[start:end]
}

// at returns the entry of a path, or its several entries if it has a conflict.
func (entries indexEntries) at(path string) indexEntries { return entries.between(path, path+"\x00") }

// under returns the entries in a folder, at any depth. "0" is the character after "/".
func (entries indexEntries) under(folder string) indexEntries {
	return entries.between(folder+"/", folder+"0")
}

// differences returns the entries that only one of two indexes has.
func (entries indexEntries) differences(other indexEntries) indexEntries {
	var different indexEntries
	for len(entries) > 0 && len(other) > 0 {
		switch {
		case entries[0] == other[0]:
			entries = entries[1:]
			other = other[1:]
		case entries[0].path() <= other[0].path():
			different = append(different, entries[0])
			entries = entries[1:]
		default:
			different = append(different, other[0])
			other = other[1:]
		}
	}
	return slices.Concat(different, entries, other)
}

package pi

import (
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// A session is a tree of rows, and the conversation is the path to its last row. The user
// leaves a branch, or returns to one, by writing a row whose parent is not the row before it.

// branches follows those moves during one read.
type branches struct {
	path       string
	oldLeaf    string // the last row of the previous read
	start, end int64  // the bytes that this read has covered
	hasMoved   bool
}

// observe is told of each row of the read, with its parent's id. If the user has returned to
// a branch that an earlier read reported as rewound, it adds that branch's entries again.
func (b *branches) observe(line *jsonl.Line, parent string, at progress, add func(record.Entry) error) error {
	if b.end == 0 {
		b.oldLeaf = at.Leaf
		b.start = line.Offset
	}
	b.end = line.Offset + int64(len(line.Bytes))
	if parent == at.Leaf {
		return nil
	}
	b.hasMoved = true
	if b.oldLeaf == "" {
		return nil
	}
	tree, err := readTree(b.path, line.Offset)
	if err != nil {
		return err
	}
	current, old := tree.pathTo(parent), tree.pathTo(b.oldLeaf)
	return b.reread(b.start, at.Dir, func(id string) bool { return current[id] && !old[id] }, add)
}

// rewound returns the keys of the entries that are not on the current branch.
func (b *branches) rewound(at progress) (keys []string, err error) {
	tree, err := readTree(b.path, b.end)
	if err != nil {
		return nil, err
	}
	current := tree.pathTo(at.Leaf)
	err = b.reread(b.end, at.Dir, func(id string) bool { return !current[id] }, func(e record.Entry) error {
		keys = append(keys, e.Key)
		return nil
	})
	return keys, err
}

// reread passes add the entries of the wanted rows before an offset.
func (b *branches) reread(end int64, dir string, isWanted func(id string) bool, add func(record.Entry) error) error {
	r := reader{path: b.path, progress: progress{Dir: dir}}
	return jsonl.Between(b.path, 0, end, func(line *jsonl.Line) error {
		var wanted row
		if id, _ := linkOf(line); id == "" || !isWanted(id) || !line.Decode(&wanted) {
			return nil
		}
		return addAll(add, r.entriesOf(line.Offset, wanted))
	})
}

// tree holds the id of each row's parent.
type tree map[string]string

// readTree reads the rows before an offset. If a row's parent is damaged, the row before it stands in.
func readTree(path string, end int64) (tree, error) {
	parents := tree{}
	previous := ""
	err := jsonl.Between(path, 0, end, func(line *jsonl.Line) error {
		id, parent := linkOf(line)
		if id == "" {
			return nil
		}
		if _, exists := parents[parent]; !exists && parent != "" {
			parent = previous
		}
		parents[id] = parent
		previous = id
		return nil
	})
	return parents, err
}

// pathTo returns the ids of a row and its ancestors.
func (t tree) pathTo(leaf string) map[string]bool {
	path := map[string]bool{}
	for id := leaf; id != "" && !path[id]; id = t[id] {
		path[id] = true
	}
	return path
}

// linkPattern matches the usual start of a row, which spares decoding the whole of it.
var linkPattern = lazy.Regexp(`^\{"type":"\w+","id":"([\w-]+)","parentId":(?:null|"([\w-]+)")`)

// linkOf returns a row's id and its parent's. The id is empty for the header.
func linkOf(line *jsonl.Line) (id, parent string) {
	if match := linkPattern().FindSubmatch(line.Bytes); match != nil {
		return string(match[1]), string(match[2])
	}
	var r row
	if !line.Decode(&r) || r.Type == headerType {
		return "", ""
	}
	return r.ID, r.Parent
}

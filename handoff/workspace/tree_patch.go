package workspace

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/watch"
)

// modeFolder is the file mode of a folder in a tree object.
const modeFolder = "40000"

// treePatch edits a tree by rewriting only the folders that lead to the edited paths. Going through
// an index would cost as much as the whole repository is large.
type treePatch struct {
	folders  map[string]map[string]treeItem // by path, and then by name
	idLength int
}

type treeItem struct{ mode, id string }

// readTreePatch reads the folders of a tree that lead to some paths, and removes those paths.
func readTreePatch(ctx context.Context, g git, tree string, paths []string) (*treePatch, error) {
	patch := &treePatch{folders: map[string]map[string]treeItem{}, idLength: len(tree)}
	for _, name := range paths {
		patch.folder(watch.Parent(name))
	}
	folders := slices.Sorted(maps.Keys(patch.folders))
	var objects []string
	for _, folder := range folders {
		objects = append(objects, tree+":"+folder)
	}
	out, _, err := g.inputRecords(objects).call(ctx, "cat-file", "-z", "--batch=%(objecttype) %(objectsize)")
	if err != nil {
		return nil, err
	}

	for i, folder := range folders {
		rest, isMissing := strings.CutPrefix(out, objects[i]+" missing\n")
		// A folder that its parent lists is missing only if git has pruned it.
		_, isListed := patch.folders[watch.Parent(folder)][path.Base(folder)]
		if isMissing && folder != "" && !isListed {
			out = rest
			continue
		}
		header, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(strings.TrimPrefix(header, "tree "))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("%s is not a folder", objects[i])
		}
		patch.parseFolder(folder, rest[:size])
		out = rest[size+1:]
	}
	for _, name := range paths {
		delete(patch.folders[watch.Parent(name)], path.Base(name))
	}
	return patch, nil
}

// parseFolder reads a tree object, whose entries are each "MODE NAME", a NUL and a binary id.
func (p *treePatch) parseFolder(folder, object string) {
	for object != "" {
		head, rest, _ := strings.Cut(object, "\x00")
		mode, name, _ := strings.Cut(head, " ")
		id := rest[:p.idLength/2]
		p.folders[folder][name] = treeItem{mode: mode, id: hex.EncodeToString([]byte(id))}
		object = rest[len(id):]
	}
}

// folder returns a folder's entries. It adds the folder, and those above it, if they are new.
func (p *treePatch) folder(name string) map[string]treeItem {
	if p.folders[name] == nil {
		p.folders[name] = map[string]treeItem{}
		p.folder(watch.Parent(name))
	}
	return p.folders[name]
}

// add puts a file at or under one of the removed paths.
func (p *treePatch) add(entry indexEntry) {
	name := entry.path()
	p.folder(watch.Parent(name))[path.Base(name)] = entry.item()
}

// write stores the edited tree, and returns its id. A folder's entry holds the ids of the folders in
// it, so the ids are worked out here, and one git process can then store every level.
func (p *treePatch) write(ctx context.Context, g git) (string, error) {
	var records, ids []string
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(p.folders))) {
		items := p.folders[folder]
		parent := p.folders[watch.Parent(folder)]
		if len(items) == 0 && folder != "" {
			delete(parent, path.Base(folder))
			continue
		}
		for name, item := range items {
			records = append(records, item.mode+" "+item.kind()+" "+item.id+"\t"+name)
		}
		records = append(records, "")
		id := p.hash(items)
		ids = append(ids, id)
		if folder != "" {
			parent[path.Base(folder)] = treeItem{mode: modeFolder, id: id}
		}
	}

	stored, err := g.inputRecords(records).lines(ctx, "mktree", "-z", "--batch")
	if err != nil {
		return "", err
	}
	if !slices.Equal(stored, ids) {
		return "", errors.New("git mktree stored other trees than were expected")
	}
	return ids[len(ids)-1], nil
}

// hash returns the id that git gives a folder.
func (p *treePatch) hash(items map[string]treeItem) string {
	// Git sorts a folder as if its name ended in a slash.
	var keys []string
	for name, item := range items {
		if item.mode == modeFolder {
			name += "/"
		}
		keys = append(keys, name)
	}
	slices.Sort(keys)

	var object []byte
	for _, key := range keys {
		name := strings.TrimSuffix(key, "/")
		object = append(object, items[name].mode+" "+name+"\x00"...)
		object, _ = hex.AppendDecode(object, []byte(items[name].id)) // The id came from git.
	}
	digest := newObjectDigest(p.idLength)
	fmt.Fprintf(digest, "tree %d\x00%s", len(object), object)
	return hex.EncodeToString(digest.Sum(nil))
}

// newObjectDigest returns the hash function of a repository whose ids have some length.
func newObjectDigest(idLength int) hash.Hash {
	if idLength == sha256IDLength {
		return sha256.New()
	}
	return sha1.New()
}

func (item treeItem) kind() string {
	switch item.mode {
	case modeFolder:
		return "tree"
	case modeSubmodule:
		return "commit"
	}
	return "blob"
}

package workspace

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// ContentTest reads some content to its end, and reports whether it holds what is looked for.
type ContentTest func(io.Reader) (bool, error)

// Holders knows which of stepseal's git objects hold some content. It covers what stepseal's
// refs reach, and the loose objects that its earlier snapshots and refs left behind.
type Holders struct {
	w *Worktree
	// Refs maps each of stepseal's refs to its commit.
	Refs map[string]string

	isOwn   map[string]bool // the objects that the user's history was not seen to have
	holding map[string]bool // the blobs that hold the content
	trees   map[string][]byte
	commits map[string]commitLinks

	filesOf map[string][]HeldFile // of each tree that has been asked about
	reaches map[string]bool       // of each commit that has been asked about
}

// commitLinks are the objects that a commit points to.
type commitLinks struct {
	tree    string
	parents []string
}

// HeldFile is a file that holds the content.
type HeldFile struct {
	Path string
	// IsCommitted says that the user's own commits have this version of the file.
	IsCommitted bool
}

// FindHolders reads each version of each file once, however many checkpoints have it.
func FindHolders(ctx context.Context, w *Worktree, holds ContentTest) (*Holders, error) {
	refs, err := w.Refs(ctx, Namespace)
	if err != nil {
		return nil, err
	}
	h := newHolders(w)
	h.Refs = refs
	objects, err := h.listObjects(ctx)
	if err != nil {
		return nil, err
	}
	return h, h.readObjects(ctx, objects, holds)
}

// TreeHolds reports whether a tree has the content in a file that the user's history does not have.
func TreeHolds(ctx context.Context, w *Worktree, tree string, holds ContentTest) (bool, error) {
	args := []string{"rev-list", "--objects", "--no-object-names", "--stdin"}
	objects, err := w.git().inputLines([]string{tree}).lines(ctx, slices.Concat(args, notUserHistory)...)
	if err != nil {
		return false, err
	}
	h := newHolders(w)
	err = h.readObjects(ctx, objects, holds)
	return len(h.holding) > 0, err
}

func newHolders(w *Worktree) *Holders {
	return &Holders{
		w:     w,
		isOwn: map[string]bool{}, holding: map[string]bool{}, trees: map[string][]byte{}, commits: map[string]commitLinks{},
		filesOf: map[string][]HeldFile{}, reaches: map[string]bool{},
	}
}

func (h *Holders) readObjects(ctx context.Context, objects []string, holds ContentTest) error {
	return streamOutput(ctx, h.w.git().inputLines(objects), func(out io.Reader) error {
		return h.readBatch(bufio.NewReader(out), holds)
	}, "cat-file", "--batch", "--buffer")
}

// listObjects lists the objects to read, and notes which of them are stepseal's own.
func (h *Holders) listObjects(ctx context.Context) ([]string, error) {
	g := h.w.git()
	roots, theirs, err := listDanglingCommits(ctx, g)
	if err != nil {
		return nil, err
	}
	prunable, err := listPrunable(ctx, g, theirs)
	if err != nil {
		return nil, err
	}
	// A snapshot leaves a tree with no commit. A blob that is in no tree is from the user's `git add`.
	var looseBlobs []string
	for object, objectType := range prunable {
		switch objectType {
		case "tree":
			roots = append(roots, object)
		case "blob":
			looseBlobs = append(looseBlobs, object)
		}
	}
	roots = slices.AppendSeq(roots, maps.Values(h.Refs))

	args := []string{"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin"}
	own, err := g.inputLines(roots).lines(ctx, slices.Concat(args, notUserHistory)...)
	if err != nil {
		return nil, err
	}
	for _, object := range own {
		h.isOwn[object] = true
	}
	shared, err := g.inputLines(roots).lines(ctx, append(args, "--no-walk")...)
	if err != nil {
		return nil, err
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(own, shared, looseBlobs)))), nil
}

// streamOutput runs git, and passes its output to read while it runs.
func streamOutput(ctx context.Context, g git, read func(io.Reader) error, args ...string) error {
	reader, writer := io.Pipe()
	g.sink = writer
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		writer.CloseWithError(g.run(ctx, args...))
	}()
	err := read(reader)
	_ = reader.Close() // This ends git if the output was not read to its end.
	<-ended
	return err
}

// readBatch reads the output of `git cat-file --batch`.
func (h *Holders) readBatch(out *bufio.Reader, holds ContentTest) error {
	for {
		header, err := out.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		fields := strings.Fields(header) // These are the id, the type and the size, or the id and "missing".
		if len(fields) != 3 {
			continue
		}
		size, err := strconv.ParseInt(fields[2], 10, 64)
		if err != nil {
			return fmt.Errorf("git cat-file: %w", err)
		}
		if err := h.readObject(fields[0], fields[1], io.LimitReader(out, size), holds); err != nil {
			return err
		}
		if _, err := out.Discard(len("\n")); err != nil {
			return err
		}
	}
}

func (h *Holders) readObject(id, objectType string, content io.Reader, holds ContentTest) error {
	if objectType == "blob" {
		isHolder, err := holds(content)
		if isHolder {
			h.holding[id] = true
		}
		return err
	}
	raw, err := io.ReadAll(content)
	switch objectType {
	case "tree":
		h.trees[id] = raw
	case "commit":
		h.commits[id] = parseCommitLinks(string(raw))
	}
	return err
}

func parseCommitLinks(raw string) commitLinks {
	var links commitLinks
	for line := range strings.Lines(raw) {
		name, object, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch name {
		case "tree":
			links.tree = object
		case "parent":
			links.parents = append(links.parents, object)
		default:
			return links
		}
	}
	return links
}

// Files lists the files of a tree, or of a commit's tree, that hold the content.
func (h *Holders) Files(object string) []HeldFile {
	if links, isCommit := h.commits[object]; isCommit {
		object = links.tree
	}
	if files, isKnown := h.filesOf[object]; isKnown || len(h.holding) == 0 {
		return files
	}

	// Each entry of a tree is "MODE NAME", a zero byte, and the id in binary.
	var files []HeldFile
	idSize := hex.DecodedLen(len(object))
	for rest := h.trees[object]; ; rest = rest[idSize:] {
		var modeAndName []byte
		modeAndName, rest, _ = bytes.Cut(rest, []byte{0})
		if len(rest) == 0 || len(rest) < idSize {
			break
		}
		mode, name, _ := strings.Cut(string(modeAndName), " ")
		child := hex.EncodeToString(rest[:idSize])
		if h.holding[child] {
			files = append(files, HeldFile{Path: name, IsCommitted: !h.isOwn[child]})
		} else if mode == "40000" {
			for _, file := range h.Files(child) {
				files = append(files, HeldFile{Path: path.Join(name, file.Path), IsCommitted: file.IsCommitted})
			}
		}
	}
	h.filesOf[object] = files
	return files
}

// OwnFiles lists the paths of those [Holders.Files] that are not committed.
func (h *Holders) OwnFiles(object string) []string {
	var paths []string
	for _, file := range h.Files(object) {
		if !file.IsCommitted {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Reaches reports whether a commit or one of its ancestors has [Holders.OwnFiles].
func (h *Holders) Reaches(commit string) bool {
	reaches, isKnown := h.reaches[commit]
	if !isKnown {
		reaches = len(h.OwnFiles(commit)) > 0 || h.ParentsReach(commit)
		h.reaches[commit] = reaches
	}
	return reaches
}

// ParentsReach is [Holders.Reaches] without the commit's own files.
func (h *Holders) ParentsReach(commit string) bool {
	return slices.ContainsFunc(h.commits[commit].parents, h.Reaches)
}

// HasOwn reports whether any of the blobs that hold the content is stepseal's own.
func (h *Holders) HasOwn() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(h.holding)), func(blob string) bool { return h.isOwn[blob] })
}

// Erase deletes stepseal's loose objects that hold the content, and the trees and commits
// above them, if nothing reaches them now. Blobs go first, so that if Erase is
// interrupted, the trees are still there to show that the remaining blobs are stepseal's.
func (h *Holders) Erase(ctx context.Context) error {
	g := h.w.git()
	_, theirs, err := listDanglingCommits(ctx, g)
	if err != nil {
		return err
	}
	prunable, err := listPrunable(ctx, g, theirs)
	if err != nil {
		return err
	}
	for _, objectType := range []string{"blob", "commit", "tree"} {
		for object := range h.isOwn {
			if prunable[object] != objectType || (!h.holding[object] && !h.Reaches(object)) {
				continue
			}
			if err := removeLooseObject(h.w.CommonDir, object); err != nil {
				return err
			}
		}
	}
	return nil
}

// Remaining lists the blobs that hold the content and that git still has.
func (h *Holders) Remaining(ctx context.Context) ([]string, error) {
	blobs := slices.Sorted(maps.Keys(h.holding))
	types, err := h.w.ObjectTypes(ctx, blobs)
	if err != nil {
		return nil, err
	}
	var remaining []string
	for i, objectType := range types {
		if objectType != "" {
			remaining = append(remaining, blobs[i])
		}
	}
	return remaining, nil
}

// WithTree returns a commit that differs from another only in its tree.
func WithTree(ctx context.Context, w *Worktree, commit, tree string) (string, error) {
	if err := checkObjects(commit, tree); err != nil {
		return "", err
	}
	raw, _, err := w.git().call(ctx, "cat-file", "commit", commit)
	if err != nil {
		return "", err
	}
	_, rest, _ := strings.Cut(raw, "\n")
	return w.git().input("tree "+tree+"\n"+rest).line(ctx, "hash-object", "-w", "-t", "commit", "--stdin")
}

// PackHolds reports whether any object of a pack that [ExportPack] wrote holds some content.
func PackHolds(ctx context.Context, w *Worktree, pack string, holds ContentTest) (isHolder bool, err error) {
	dir, remove, err := w.tempDir()
	if err != nil {
		return false, err
	}
	defer remove()
	if err := os.Mkdir(path.Join(dir, "pack"), 0o700); err != nil {
		return false, err
	}
	g := w.git().with("GIT_OBJECT_DIRECTORY=" + dir)
	if err := runWithPack(ctx, g, pack, "index-pack", "--stdin"); err != nil {
		return false, err
	}
	err = streamOutput(ctx, g, func(out io.Reader) (err error) {
		isHolder, err = holds(out)
		return err
	}, "cat-file", "--batch", "--batch-all-objects", "--buffer")
	return isHolder, err
}

package workspace

import (
	"context"
	"strconv"
	"strings"
)

// LoggedCommit is a commit that has one parent.
type LoggedCommit struct {
	ID, Parent string
	// Message is the subject and the body, without trailers such as Signed-off-by.
	Message string
	// Paths lists the files that it changed. A renamed file is there under both of its names.
	Paths []string
}

// Log lists up to limit of the commits that lead to HEAD, newest first. It leaves out merges and the first commit.
func Log(ctx context.Context, w *Worktree, limit int) ([]LoggedCommit, error) {
	ids, err := w.git().lines(ctx, "rev-list", "--min-parents=1", "--max-parents=1", "--max-count="+strconv.Itoa(limit), "HEAD", "--")
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	// Each commit starts with an empty field and then a slash, which no path can be.
	const start = "\x00/\x00"
	out, _, err := w.git().inputLines(ids).call(ctx, "diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-renames", "--encoding=UTF-8",
		"--format=%x00/%x00%H %P%x00%B%x00%(trailers)")
	if err != nil {
		return nil, err
	}

	var commits []LoggedCommit
	for _, entry := range strings.Split(out, start)[1:] {
		const headerFields = 3
		fields := strings.SplitN(entry, "\x00", headerFields+1)
		if len(fields) <= headerFields {
			continue
		}
		var commit LoggedCommit
		commit.ID, commit.Parent, _ = strings.Cut(fields[0], " ")
		commit.Message = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(fields[1]), strings.TrimSpace(fields[2])))
		commit.Paths = split(strings.TrimPrefix(fields[headerFields], "\n"), "\x00")
		commits = append(commits, commit)
	}
	return commits, nil
}

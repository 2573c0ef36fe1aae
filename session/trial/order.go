package trial

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

// RunKey identifies one planned run.
type RunKey struct {
	Task   string `json:"task"`
	Arm    Arm    `json:"arm"`
	Repeat int    `json:"repeat"`
}

func (k RunKey) String() string { return fmt.Sprintf("%s, arm %s, repeat %d", k.Task, k.Arm, k.Repeat) }

// runOrder returns every run, in the order in which to perform them. The arms of
// a task run back to back, so that a provider's slow hour affects all arms alike.
// Each repeat shuffles the tasks and the arms again. The shuffle sorts by a hash,
// so adding a task, an arm or a repeat does not reorder the other runs.
func (s *Suite) runOrder(arms []Arm, repeats int) []RunKey {
	var runs []RunKey
	rank := map[RunKey][]byte{}
	for repeat := 1; repeat <= repeats; repeat++ {
		for _, task := range s.Tasks {
			taskHash := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", s.Seed, repeat, task.Name))
			for _, arm := range arms {
				armHash := sha256.Sum256(append(taskHash[:], arm...))
				key := RunKey{Task: task.Name, Arm: arm, Repeat: repeat}
				runs = append(runs, key)
				rank[key] = slices.Concat(taskHash[:], armHash[:])
			}
		}
	}
	slices.SortFunc(runs, func(a, b RunKey) int {
		return cmp.Or(cmp.Compare(a.Repeat, b.Repeat), bytes.Compare(rank[a], rank[b]))
	})
	return runs
}

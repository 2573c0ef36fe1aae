package opencode

import (
	"context"

	"github.com/stepseal/stepseal/session/harness"
)

func (a adapter) Recall(native harness.NativeSession) harness.RecentActivity {
	_, memory, _ := harness.Summarize(a, native)
	return memory
}

func (a adapter) Replay(_ context.Context, _ harness.Installation, native harness.NativeSession) ([]string, harness.RecentActivity, error) {
	return harness.Summarize(a, native)
}

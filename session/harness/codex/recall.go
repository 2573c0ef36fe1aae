package codex

import (
	"github.com/stepseal/stepseal/session/harness"
)

func (adapter) Recall(harness.Native) harness.Memory { return harness.Memory{} }

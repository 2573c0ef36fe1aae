package supervisor

import (
	"context"
	"slices"

	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/harness/cmdline"
)

// readOptions notes which of the spec's arguments are options that should last. It may have to ask the harness.
func readOptions(ctx context.Context, spec *session.Spec) {
	if len(spec.Args) > 0 {
		options := spec.Harness.CLI(spec.Call.Env).Lasting(ctx, spec.Args, spec.Dir)
		spec.Options = spec.Options.With(spec.Harness.Info().Name, options)
	}
}

// inheritOptions gives a spec the options of the session that it takes over from.
// Arguments that were typed for this launch replace its harness's earlier ones.
func inheritOptions(spec *session.Spec, old *session.Session) {
	name := spec.Harness.Info().Name
	inherited := old.Spec().Options
	if len(spec.Args) > 0 {
		spec.Options = inherited.With(name, spec.Options[name])
		return
	}
	isReplaced := func(option cmdline.Option) bool { return option.Name == "--model" && spec.Model != "" }
	spec.Options = inherited.With(name, slices.DeleteFunc(slices.Clone(inherited[name]), isReplaced))
	spec.Args = spec.Options.Args(name)
}

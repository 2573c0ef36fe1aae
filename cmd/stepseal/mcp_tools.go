package main

import (
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// claimMaxWait is how long claim_step waits for a verdict. It is shorter than the time that harnesses allow
// a tool.
const claimMaxWait = 30 * time.Second

// addTools adds every tool. The descriptions are short because they use up context in every request to the
// model.
func (s *toolServer) addTools() {
	addTool(s, "resume", "Get the current brief: objective, what is verified, next action.",
		api.TaskResume, resumeInput.params, func(p *page, packet view.Packet) { p.block("", packet.Text) })
	addTool(s, "recall", "Search what the user and earlier agents said and ran in this task.",
		api.Recall, recallInput.params, writeRecalledForAgent)
	addTool(s, "propose_task", "Propose a task, with its steps, for the user to accept.",
		api.TaskCreate, taskInput.params, writeProposal)
	addTool(s, "propose_steps", "Propose steps or constraints for the current task.",
		api.Change, stepsInput.params, writeProposal)
	addTool(s, "start_step", "Begin an accepted step.",
		api.Change, startInput.params, writeChange)
	addTool(s, "claim_step", "Say a step is finished. Runs its checks and returns the verdict.",
		api.StepVerify, claimInput.params, writeVerdict)
	addTool(s, "note", "Record a decision, failed approach, blocker or risk. If a check is wrong or impossible, block its step and say why.",
		api.Change, noteInput.params, writeChange)
	addTool(s, "checkpoint", "Snapshot the working tree. Verifies nothing.",
		api.CheckpointTake, checkpointInput.params, writeCheckpoint)
	addTool(s, "handoff", "Checkpoint and prepare a packet for another harness.",
		api.TaskHandoff, handoffInput.params, writeHandoff)
	addTool(s, "drift", "List what changed since the last checkpoint.",
		api.Drift, func(in api.None) (api.None, error) { return in, nil }, writeDrift)
	addTool(s, "request_approval", "Ask the user before widening scope or a risky action. Repeat it to get the answer.",
		api.Change, approvalInput.params, writeApprovalRequest)
	addTool(s, "search_lessons", "Search reviewed lessons of earlier tasks. Background only.",
		api.LessonSearch, searchInput.params, writeLessonsForAgent)
	addTool(s, "propose_lesson", "Propose a lesson for later tasks, for the user to accept.",
		api.LessonAdd, lessonInput.params, writeAddedLesson)
}

func writeProposal(p *page, c view.Changed) {
	const maxSteps = 20 // The agent wrote the steps, so it only needs to learn their ids.
	suggested := c.Task.Suggested
	steps := c.Steps
	c.Task.Suggested = "" // writeChange would suggest a command that is meant for a person.
	c.Steps = steps[:min(len(steps), maxSteps)]
	writeChange(p, c)
	if len(steps) > maxSteps {
		p.line("… and so on, to %s.", steps[len(steps)-1].ID)
	}
	for _, warning := range c.Warnings {
		p.line("warning: %s", warning)
	}
	p.line("Nothing in it takes effect until the user approves it in stepseal's inbox. Tell them; you will be told their answer.")
	if suggested != "" {
		p.line("No check runs the project's tests (%s). Consider proposing that as a requirement.", view.CodeSpan(suggested))
	}
}

func writeApprovalRequest(p *page, c view.Changed) {
	p.line("%s", c.Summary)
	if c.Item.Status == contract.ItemOpen {
		p.line("Do not do it yet. Tell the user, and carry on with other work; you will be told their answer.")
	}
}

// writeLessonsForAgent writes the few lessons that match best.
func writeLessonsForAgent(p *page, lessons []view.Lesson) {
	const maxLessons = 5
	if len(lessons) == 0 {
		p.line("No lesson matches.")
		return
	}
	p.line("Background only: the task's contract outranks these.")
	for _, l := range lessons[:min(len(lessons), maxLessons)] {
		writeLesson(p, &l)
	}
	if len(lessons) > maxLessons {
		p.line("%d more match less well.", len(lessons)-maxLessons)
	}
}

// The types below are the inputs of the tools. The SDK builds each tool's JSON Schema from their tags.

type resumeInput struct {
	Budget int `json:"budget,omitempty" jsonschema:"bytes"`
}

func (in resumeInput) params() (api.ResumeParams, error) { return api.ResumeParams(in), nil }

type stepInput struct {
	Title      string   `json:"title"`
	Check      string   `json:"check,omitempty" jsonschema:"shell command that exits 0 only once the step is done"`
	Scope      []string `json:"scope,omitempty" jsonschema:"globs it may change"`
	Phase      string   `json:"phase,omitempty"`
	ExpectFail string   `json:"expect_fail,omitempty" jsonschema:"regex; for a step that writes a failing test"`
}

type requirementInput struct {
	Text  string `json:"text"`
	Check string `json:"check,omitempty"`
}

type stepsInput struct {
	Steps        []stepInput        `json:"steps,omitempty"`
	Constraints  []string           `json:"constraints,omitempty"`
	Requirements []requirementInput `json:"requirements,omitempty"`
}

func (in stepsInput) plan() contract.Plan {
	plan := contract.Plan{Constraints: in.Constraints}
	for _, s := range in.Steps {
		plan.Steps = append(plan.Steps, contract.StepSpec{
			Title: s.Title, Checks: withoutEmpty([]string{s.Check}), Scope: s.Scope, Phase: s.Phase, ExpectFail: s.ExpectFail,
		})
	}
	for _, r := range in.Requirements {
		plan.Requirements = append(plan.Requirements, contract.RequirementSpec(r))
	}
	return plan
}

func (in stepsInput) params() (contract.Change, error) {
	if len(in.Steps)+len(in.Constraints)+len(in.Requirements) == 0 {
		return contract.Change{}, fault.New(fault.Usage, "the proposal is empty").Try("give steps, constraints or requirements")
	}
	return contract.Change{Op: &contract.AddPlan{Plan: in.plan()}}, nil
}

type taskInput struct {
	Title     string `json:"title"`
	Objective string `json:"objective"`
	stepsInput
	Scope   []string `json:"scope,omitempty" jsonschema:"globs the task may change"`
	Protect []string `json:"protect,omitempty" jsonschema:"globs it must not edit"`
}

func (in taskInput) params() (api.CreateParams, error) {
	plan := in.plan()
	plan.Title = in.Title
	plan.Objective = in.Objective
	plan.Scope = contract.Scope{Files: in.Scope, Protect: in.Protect}
	return api.CreateParams{Plan: plan}, nil
}

type startInput struct {
	Step string `json:"step" jsonschema:"like s1"`
}

func (in startInput) params() (contract.Change, error) {
	op := &contract.Start{}
	if err := op.Step.Set(in.Step); err != nil {
		return contract.Change{}, err
	}
	return contract.Change{Op: op}, nil
}

type claimInput struct {
	Step    string `json:"step" jsonschema:"like s1"`
	Summary string `json:"summary,omitempty"`
}

func (in claimInput) params() (api.VerifyParams, error) {
	params := api.VerifyParams{How: api.Claim, Text: in.Summary, MaxWait: contract.Duration(claimMaxWait)}
	err := params.Step.Set(in.Step)
	return params, err
}

type noteInput struct {
	Kind  string   `json:"kind" jsonschema:"decision, failure, blocker or risk"`
	Text  string   `json:"text"`
	Why   string   `json:"why,omitempty"`
	Paths []string `json:"paths,omitempty"`
	Step  string   `json:"step,omitempty" jsonschema:"the step a blocker stops"`
}

func (in noteInput) params() (contract.Change, error) {
	kind := contract.NoteKind(in.Kind)
	if kind == contract.Blocker && in.Step != "" {
		op := &contract.Block{Why: in.Text + textIf(in.Why != "", ": "+in.Why)}
		if err := op.Step.Set(in.Step); err != nil {
			return contract.Change{}, err
		}
		return contract.Change{Op: op}, nil
	}
	note := contract.NoteSpec{Kind: kind, Text: in.Text, Why: in.Why, Paths: in.Paths}
	return contract.Change{Op: &contract.AddNote{NoteSpec: note}}, nil
}

type checkpointInput struct {
	Message string `json:"message,omitempty"`
}

func (in checkpointInput) params() (api.CheckpointParams, error) {
	return api.CheckpointParams{Message: in.Message}, nil
}

type handoffInput struct {
	Target string `json:"target" jsonschema:"a harness, like codex"`
}

func (in handoffInput) params() (api.HandoffParams, error) {
	return api.HandoffParams{Target: in.Target}, nil
}

type approvalInput struct {
	Kind    string   `json:"kind" jsonschema:"scope, destructive, production or migration"`
	Reason  string   `json:"reason"`
	Paths   []string `json:"paths,omitempty" jsonschema:"globs, for scope"`
	Command string   `json:"command,omitempty" jsonschema:"the exact command"`
}

func (in approvalInput) params() (contract.Change, error) {
	op := &contract.RequestApproval{Kind: contract.ItemKind(in.Kind), Text: in.Reason, Globs: in.Paths, Command: in.Command}
	return contract.Change{Op: op}, nil
}

type searchInput struct {
	Query string   `json:"query,omitempty"`
	Paths []string `json:"paths,omitempty"`
}

func (in searchInput) params() (api.SearchParams, error) {
	params := api.SearchParams{Words: strings.TrimSpace(in.Query)}
	for _, path := range withoutEmpty(in.Paths) {
		params.Paths = append(params.Paths, contract.Path(path))
	}
	if params.Words == "" && len(params.Paths) == 0 {
		return params, fault.New(fault.Usage, "there is nothing to search for").Try("give words, or a path")
	}
	return params, contract.CheckLength(in.Query)
}

type lessonInput struct {
	Text  string   `json:"text"`
	Why   string   `json:"why,omitempty"`
	Paths []string `json:"paths,omitempty" jsonschema:"globs it applies to"`
}

func (in lessonInput) params() (contract.LessonSpec, error) {
	return contract.LessonSpec{Text: in.Text, Why: in.Why, Paths: in.Paths}, nil
}

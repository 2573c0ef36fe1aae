package main

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/trial"
)

// jsonResults has a value of each type that a command can print with --json.
// Every command must be listed. One that prints no JSON has an empty list.
var jsonResults = map[string][]any{
	"":                    {versionResult{}, errorResult{}},
	"adopt":               {resultOf(api.Adopt), resultOf(api.Conversations)},
	"approve":             {resultOf(api.Decide)},
	"backup":              {resultOf(api.Backup)},
	"checkpoint diff":     {resultOf(api.CheckpointDiff)},
	"checkpoint list":     {resultOf(api.CheckpointList)},
	"checkpoint prune":    {resultOf(api.CheckpointPrune)},
	"checkpoint restore":  {resultOf(api.CheckpointRestore)},
	"checkpoint show":     {checkpointShowResult{}},
	"comment add":         {resultOf(api.CommentSave)},
	"comment drop":        {resultOf(api.CommentDrop)},
	"comment list":        {resultOf(api.CommentList)},
	"comment send":        {resultOf(api.CommentSend)},
	"connect":             {connectResult{}},
	"demo":                {demoResult{}},
	"diff":                {resultOf(api.Changes)},
	"disconnect":          {connectResult{}},
	"doctor":              {[]doctor.Report{}, session.TryReport{}},
	"drift":               {resultOf(api.Drift)},
	"evidence":            {resultOf(api.Evidence)},
	"export":              {exportResult{}, resultOf(api.TaskShow), resultOf(api.TaskDescribe)},
	"forget":              {resultOf(api.Forget)},
	"gc":                  {resultOf(api.GC)},
	"fsck":                {resultOf(api.Fsck)},
	"hook":                {},
	"host status":         {resultOf(api.HostStatus)},
	"host stop":           {resultOf(api.HostStop)},
	"import":              {resultOf(api.Import)},
	"inbox":               {resultOf(api.Inbox)},
	"init":                {resultOf(api.Init)},
	"lesson add":          {resultOf(api.LessonAdd)},
	"lesson list":         {resultOf(api.LessonSearch)},
	"lesson review":       {resultOf(api.LessonReview)},
	"offer accept":        {resultOf(api.OfferAccept)},
	"offer decline":       {resultOf(api.OfferDecline)},
	"offer list":          {resultOf(api.OfferList)},
	"step auto":           {resultOf(api.AutoVerify)},
	"lesson search":       {resultOf(api.LessonSearch)},
	"lesson trust":        {resultOf(api.LessonReview)},
	"log":                 {resultOf(api.Log)},
	"mcp":                 {},
	"note blocker":        {contract.Note{}},
	"note decision":       {contract.Note{}},
	"note failure":        {contract.Note{}},
	"note resolve":        {contract.Note{}},
	"note risk":           {contract.Note{}},
	"open":                {},
	"pull":                {resultOf(api.Pull)},
	"prompt list":         {resultOf(api.PromptList)},
	"prompt objective":    {resultOf(api.TaskObjective)},
	"prompt pin":          {resultOf(api.EntryMark)},
	"prompt strike":       {resultOf(api.EntryMark)},
	"purge":               {view.Footprint{}},
	"push":                {resultOf(api.Push)},
	"recall":              {[]view.Entry{}, view.Entry{}},
	"recover":             {view.Recovered{}},
	"reject":              {resultOf(api.Decide)},
	"requirement add":     {view.Changed{}.Requirement, view.Changed{}.Item},
	"requirement confirm": {view.Changed{}.Requirement},
	"requirement drop":    {view.Changed{}.Requirement},
	"route learn":         {trial.PolicyRevision{}},
	"review":              {resultOf(api.OpinionAsk)},
	"review send":         {resultOf(api.OpinionSend)},
	"review show":         {resultOf(api.OpinionShow)},
	"route explain":       {resultOf(api.RouteExplain)},
	"run":                 {resultOf(api.RunStart), resultOf(api.RunWatch)},
	"run report":          {resultOf(api.RunReport)},
	"run stop":            {resultOf(api.RunStop)},
	"run watch":           {resultOf(api.RunWatch)},
	"session accept":      {resultOf(api.SessionAccept)},
	"session compact":     {resultOf(api.SessionCompact)},
	"session list":        {resultOf(api.SessionList)},
	"session screen":      {resultOf(api.SessionScreen)},
	"session send":        {resultOf(api.SessionSend)},
	"session start":       {resultOf(api.SessionStart)},
	"session stop":        {resultOf(api.SessionStop)},
	"session wait":        {resultOf(api.SessionWait)},
	"status":              {resultOf(api.Status)},
	"step add":            {view.Step{}},
	"step block":          {view.Step{}},
	"step claim":          {stepVerdictResult{}},
	"step confirm":        {stepVerdictResult{}},
	"step reopen":         {view.Step{}},
	"step drop":           {view.Step{}},
	"step edit":           {view.Step{}},
	"step move":           {view.Step{}},
	"step start":          {view.Step{}},
	"step verify":         {stepVerdictResult{}},
	"switch":              {resultOf(api.SessionSwitch)},
	"task checkpoint":     {resultOf(api.CheckpointTake)},
	"task close":          {view.Task{}},
	"task commit":         {resultOf(api.TaskCommit)},
	"task land":           {resultOf(api.TaskLand)},
	"task pr":             {resultOf(api.TaskPropose)},
	"task create":         {view.Task{}},
	"task done":           {taskVerdictResult{}},
	"task edit":           {view.Task{}},
	"task handoff":        {resultOf(api.TaskHandoff)},
	"task list":           {resultOf(api.TaskList)},
	"task pause":          {view.Task{}},
	"task resume":         {resultOf(api.TaskResume)},
	"task show":           {taskShowResult{}},
	"task split":          {resultOf(api.TaskSplit)},
	"task use":            {resultOf(api.TaskUse)},
	"ticket list":         {resultOf(api.Tickets)},
	"trial check":         {[]trial.Soundness{}},
	"trial init":          {trial.Draft{}},
	"trial example":       {trialExampleResult{}},
	"trial policy":        {trial.PolicyRevision{}},
	"trial report":        {trial.Report{}},
	"usage":               {resultOf(api.Usage)},
	"trial run":           {trial.Report{}},
	"turn list":           {resultOf(api.TurnList)},
	"turn redo":           {resultOf(api.TurnUndo)},
	"turn undo":           {resultOf(api.TurnUndo)},
	"trust":               {resultOf(api.Trust)},
	"worktree add":        {resultOf(api.WorktreeAdd)},
	"worktree list":       {resultOf(api.WorktreeList)},
	"worktree remove":     {resultOf(api.WorktreeRemove)},
}

func resultOf[P, R any](api.Method[P, R]) (zero R) { return zero }

// currentOffer lists everything that this build offers.
func currentOffer(t *testing.T) offer {
	o := offer{}
	root := rootCommand(new(app))
	addBuiltins(root)
	o.addCommand(root, root.Name())
	o.addHarnesses()
	o.addExitCodes()
	for command, results := range jsonResults {
		for _, result := range results {
			o.addFields("json", "json "+strings.TrimSpace("stepseal "+command), "", reflect.TypeOf(result))
		}
	}
	// printVerdict leaves these two fields out of a verdict, because the verdict is printed inside them.
	neverPrinted := regexp.MustCompile(` \.verdict(\.|: )(step|task)\b`)
	maps.DeleteFunc(o, func(e entry, _ bool) bool { return neverPrinted.MatchString(e.String()) })
	o.addFields("toml", "config config.toml", "", reflect.TypeFor[config.Config]())
	o.addFields("toml", "config policy.toml", "", reflect.TypeFor[route.Policy]())
	o.addFields("toml", "config suite.toml", "", reflect.TypeFor[trial.Suite]())
	o.addKeys(t)
	o.addTools(t)
	return o
}

func TestEveryCommandListsItsJSONResult(t *testing.T) {
	var check func(*cobra.Command)
	check = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			name := strings.TrimPrefix(cmd.CommandPath(), "stepseal ")
			_, listed := jsonResults[name]
			if !listed && !cmd.Hidden && !cmd.HasSubCommands() {
				t.Errorf("add %q to jsonResults", name)
			}
			check(cmd)
		}
	}
	check(rootCommand(new(app)))
}

// addCommand adds a command's flags and subcommands. A subcommand is added under each
// of its names, so a command may be renamed if its old name stays as an alias.
func (o offer) addCommand(cmd *cobra.Command, path string) {
	addFlag := func(f *pflag.Flag) {
		name := "--" + f.Name + textIf(f.NoOptDefVal == "", "=VALUE")
		o.add("flag "+path, name)
		if f.Shorthand != "" {
			o.add("flag "+path, "-"+f.Shorthand+"/"+name)
		}
	}
	cmd.LocalFlags().VisitAll(addFlag)
	cmd.InheritedFlags().VisitAll(addFlag)
	for _, sub := range cmd.Commands() {
		for _, name := range append([]string{sub.Name()}, sub.Aliases...) {
			o.add("command "+path, name)
			o.addCommand(sub, path+" "+name)
		}
	}
}

// addHarnesses adds the names that `stepseal HARNESS` accepts.
func (o offer) addHarnesses() {
	for _, harness := range catalog.New(nil, config.Config{}) {
		o.add("command stepseal HARNESS", harness.Info().Name)
		o.add("command stepseal HARNESS", harness.Info().Aliases...)
	}
}

// addExitCodes adds the kinds of error that --json prints, under their exit codes.
func (o offer) addExitCodes() {
	for _, code := range []fault.Code{fault.Failed, fault.Usage, fault.NotFound, fault.Conflict, fault.Waiting, fault.Forbidden} {
		o.add(fmt.Sprint("exit ", code.ExitCode()), string(code))
	}
}

// addFields adds the name and type of every field that a value of type typ has when
// it is encoded. The struct tag to follow is "json" or "toml". parents are the structs
// that contain the value, so that a recursive type ends.
func (o offer) addFields(tag, subject, path string, typ reflect.Type, parents ...reflect.Type) {
	if isText(typ) || slices.Contains(parents, typ) {
		return
	}
	switch typ.Kind() {
	case reflect.Pointer:
		o.addFields(tag, subject, path, typ.Elem(), parents...)
	case reflect.Slice, reflect.Array:
		o.addFields(tag, subject, path+"[]", typ.Elem(), parents...)
	case reflect.Map:
		o.addFields(tag, subject, path+".*", typ.Elem(), parents...)
	case reflect.Struct:
		for name, fieldType := range encodedFields(tag, typ) {
			o.add(subject+" "+cmp.Or(path, "."), name+":"+encodedType(fieldType))
			o.addFields(tag, subject, path+"."+name, fieldType, append(parents, typ)...)
		}
	}
}

// encodedFields returns a struct's fields by their encoded names. As in encoding/json,
// it includes the fields of an embedded struct, unless the outer one has the same name.
func encodedFields(tag string, typ reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range typ.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get(tag), ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if field.Anonymous && name == "" && inner.Kind() == reflect.Struct {
			for promoted, promotedType := range encodedFields(tag, inner) {
				if fields[promoted] == nil {
					fields[promoted] = promotedType
				}
			}
		} else if field.IsExported() && name != "-" {
			fields[cmp.Or(name, field.Name)] = field.Type
		}
	}
	return fields
}

// encodedType names a Go type as a reader of the encoded value would.
func encodedType(typ reflect.Type) string {
	if isText(typ) {
		return "string"
	}
	switch typ.Kind() {
	case reflect.Pointer:
		return encodedType(typ.Elem())
	case reflect.Slice, reflect.Array:
		return "[" + encodedType(typ.Elem()) + "]"
	case reflect.Struct, reflect.Map, reflect.Interface:
		return "object"
	case reflect.Bool:
		return "boolean"
	default:
		return "number"
	}
}

func isText(typ reflect.Type) bool {
	return typ.Kind() == reflect.String || typ.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// addKeys adds the default leader and the workbench's keys. It reads the keys from the
// tables in the docs, which a test in package tui keeps equal to the real key table.
func (o offer) addKeys(t *testing.T) {
	defaults, err := config.Load(nil, config.Repository{})
	must(t, err)
	o.add("key Leader", defaults.Leader)

	doc, err := os.ReadFile("../../docs/workbench.md")
	must(t, err)
	_, tables, _ := strings.Cut(string(doc), "<!-- keys:")
	tables, _, _ = strings.Cut(tables, "<!-- end of keys -->")
	tableRow := regexp.MustCompile("^\\| `(.+?)` \\|")
	var scope string
	for line := range strings.Lines(tables) {
		if heading, ok := strings.CutPrefix(line, "### "); ok {
			scope = strings.TrimSpace(heading)
		}
		if row := tableRow.FindStringSubmatch(line); row != nil {
			o.add("key "+scope, strings.Split(row[1], "` `")...)
		}
	}
}

// schema is the part of a JSON Schema that describes a tool's parameters.
type schema struct {
	Type       any               `json:"type"` // a name, or a list of names
	Properties map[string]schema `json:"properties"`
	Required   []string          `json:"required"`
	Items      *schema           `json:"items"`
}

// listedSchemas returns the input schema of each tool that the MCP server lists to a client.
func listedSchemas(t *testing.T) map[string][]byte {
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	_, err := newToolServer(new(app)).Connect(t.Context(), serverEnd, nil)
	must(t, err)
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	must(t, err)
	defer client.Close()

	schemas := map[string][]byte{}
	for tool, err := range client.Tools(t.Context(), nil) {
		must(t, err)
		schemas[tool.Name], err = json.Marshal(tool.InputSchema)
		must(t, err)
	}
	return schemas
}

// addTools adds the MCP server's tools and their parameters.
func (o offer) addTools(t *testing.T) {
	for name, encoded := range listedSchemas(t) {
		var input schema
		must(t, json.Unmarshal(encoded, &input))
		o.add("mcp tools", name)
		o.addParameters("mcp "+name, "", input)
	}
}

// addParameters adds an optional parameter a second time with a question mark, so that it cannot become required.
func (o offer) addParameters(subject, path string, s schema) {
	if s.Items != nil {
		o.addParameters(subject, path+"[]", *s.Items)
	}
	for name, property := range s.Properties {
		object := subject + " " + cmp.Or(path, ".")
		o.add(object, name+":"+property.typeName())
		if !slices.Contains(s.Required, name) {
			o.add(object, name+"?")
		}
		o.addParameters(subject, path+"."+name, property)
	}
}

func (s schema) typeName() string {
	if s.Items != nil {
		return "[" + s.Items.typeName() + "]"
	}
	return fmt.Sprint(s.Type)
}

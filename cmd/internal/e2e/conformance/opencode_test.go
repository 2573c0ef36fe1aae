//go:build conformance

package conformance

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func init() { installers["opencode"] = installOpenCode }

func installOpenCode(t *testing.T, w *rig.World) *agent {
	a := installLikeOpenCode(t, w, "opencode", "@opencode-ai/plugin")
	a.menuKey = "3"
	a.refuse = func(s *story) { s.refuseOpenCodesSubagent(a) }
	return a
}

// installLikeOpenCode installs OpenCode or a fork of it. It offers the models mock/m1, the default,
// and mock/m2. Each has a window of 200,000 tokens.
func installLikeOpenCode(t *testing.T, w *rig.World, program, pluginPackage string) *agent {
	prefix := strings.ToUpper(program)
	model := mockmodel.New(t)
	w.Link(program, pinnedPath(t, "STEPSEAL_TEST_"+prefix))
	w.Env = append(w.Env,
		prefix+"_DISABLE_AUTOUPDATE=1", prefix+"_DISABLE_MODELS_FETCH=1", prefix+"_DISABLE_LSP_DOWNLOAD=1", prefix+"_DISABLE_SHARE=1",
		"npm_config_offline=true",
	)
	speedUpOpenCode(w, program, pluginPackage)
	// OpenCode would add the schema to a file that had none.
	w.Write(configFile(w, program, program+".json"), fmt.Sprintf(`{"$schema": "https://opencode.ai/config.json", "model": "mock/m1", "snapshot": false,
		"permission": {"bash": {"*": "allow", "touch %s": "ask"}},
		"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "dummy"},
			"models": {"m1": %[3]s, "m2": %[3]s}}}}`, riskyFile, model.URL, `{"limit": {"context": 200000, "output": 8000}}`))
	a := &agent{
		Server: model, name: program,
		standaloneCommand: func(prompt string) []string { return []string{program, "--prompt", prompt} },
		personalise: func() []string {
			w.Write(configFile(w, program, "AGENTS.md"), "my own instructions\n")
			w.Write(configFile(w, program, "plugins/mine.js"), `export const Mine = async () => ({
				"experimental.chat.system.transform": async (_, output) => { output.system.push("my own plugin") }})`)
			return []string{"my own instructions", "my own plugin"}
		},
		settings: []string{configFile(w, program, program+".json")},
		risky:    mockmodel.Shell("touch " + riskyFile), question: "Permission required",
		clear: "/new", summaries: 1, limitShown: mockmodel.LimitText, knowsReset: true,
	}
	a.answerQuestion = func(s *story) { s.answerWithKey(a, "question", `"multiple": false`) }
	return a
}

// refuseOpenCodesSubagent refuses with words, which OpenCode asks for only in a sub-agent's dialog.
func (s *story) refuseOpenCodesSubagent(a *agent) {
	a.PlayAside(a.risky)
	a.Play(mockmodel.CallNative("task", `{"description": "Mark", "prompt": "Asked of a sub-agent", "subagent_type": "general"}`))
	s.term.WaitFor(a.question)
	s.pressUntil(rig.Escape, "Tell OpenCode what to do differently")
	s.submit(refusalWords)
}

// speedUpOpenCode halves the work that OpenCode does at start-up, and stops its spinner, which would otherwise
// starve it on a busy machine.
func speedUpOpenCode(w *rig.World, program, pluginPackage string) {
	prefix := strings.ToUpper(program)
	catalog := filepath.Join(w.Home, "models.json")
	w.Write(catalog, "{}")
	w.Env = append(w.Env, prefix+"_MODELS_PATH="+catalog, prefix+"_DISABLE_DEFAULT_PLUGINS=1", prefix+"_EXPERIMENTAL_DISABLE_FILEWATCHER=1",
		"BUN_JSC_useDFGJIT=0", "BUN_JSC_numberOfGCMarkers=1")
	w.Write(filepath.Join(w.Home, ".local/state", program, "kv.json"), `{"animations_enabled": false}`)
	// OpenCode installs a package for plugins to import, unless the package seems to be there already.
	w.Write(configFile(w, program, "node_modules/.keep"), "")
	w.Write(configFile(w, program, "package-lock.json"), `{"packages": {"": {"dependencies": {"`+pluginPackage+`": "*"}}}}`)
}

func configFile(w *rig.World, program, name string) string {
	return filepath.Join(w.Home, ".config", program, name)
}

func TestOpenCodeBesideItsOwnKind(t *testing.T) {
	s := newStory(t, "opencode")
	a := s.agents["opencode"]
	s.Write(filepath.Join(s.Home, "today.js"), `export const Today = async () => ({
		"experimental.chat.system.transform": async (_, output) => { output.system.push("my plugin for today") }})`)
	s.Env = append(s.Env, `OPENCODE_CONFIG_CONTENT={"model": "mock/m2", /* not JSON */ "plugin": ["file://{env:HOME}/today.js"]}`)
	s.plan()
	s.open(a)
	first := s.send(a, "Please begin")
	s.wantIn(first.Model+first.Text(), "m2", "my plugin for today", objective)

	a.Do(mockmodel.CallNative("todowrite", `{"todos": [{"content": "Look up the Welsh", "status": "pending", "priority": "high"}]}`))
	s.wantIn(a.Do(mockmodel.CallNative("task", `{"description": "Look", "prompt": "Asked of a sub-agent", "subagent_type": "explore"}`)), mockmodel.Summary)

	// An OpenCode that the agent starts inherits the plugin.
	a.Play(mockmodel.Shell("opencode run 'Asked of another process' </dev/null"))
	s.wantNotIn(a.AwaitFunc("from the other process", func(r mockmodel.Request) bool {
		return !r.IsSide && strings.Contains(r.Text(mockmodel.User), "Asked of another process")
	}).Text(), objective)
	a.Play(mockmodel.Say("Answered by the other."))
	s.endTurnUsing(a, "Both have answered.", 20_000)

	s.Must("switch", "shell")
	brief := s.Must("task", "resume")
	s.wantSection(brief, "Claims", "Both have answered.", "Look up the Welsh")
	s.wantNotIn(section(brief, "What the user said"), "Asked of")

	// A resumed conversation takes the model that is asked for now.
	s.Must("switch", "opencode", "--model", "mock/m1")
	back := a.Await(takeOver)
	s.wantIn(back.Model+back.Text(mockmodel.Assistant), "m1", "Both have answered.")
	if gauge := s.awaitContextUsed(a, 20_000); gauge.Window != 200_000 {
		t.Errorf("the window is %d", gauge.Window)
	}
}

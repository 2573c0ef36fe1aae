package harness

import (
	"slices"
	"strings"
)

// providers are the variables of the model providers whose keys are not simply
// their own name in capitals.
var providers = map[string][]string{
	"amazon-bedrock": {"AWS_*"},
	"github-copilot": {"GITHUB_TOKEN", "COPILOT_*"},
	"google":         {"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"},
	"google-vertex":  {"GOOGLE_*"},
	"huggingface":    {"HF_TOKEN"},
	"moonshotai":     {"MOONSHOT_*"},
}

// usualProviders are those that a harness's default model may come from.
var usualProviders = []string{"anthropic", "openai", "google", "openrouter", "deepseek", "moonshotai", "kimi", "xai", "groq", "mistral"}

// ProviderVariables names the credentials for a model written PROVIDER/MODEL.
func ProviderVariables(model string) []string {
	names := usualProviders
	if provider, _, ok := strings.Cut(model, "/"); ok {
		names = []string{provider}
	}
	var variables []string
	for _, name := range names {
		known, ok := providers[name]
		if !ok {
			first, _, _ := strings.Cut(name, "-")
			known = []string{strings.ToUpper(first) + "_*"}
		}
		variables = slices.Concat(variables, known)
	}
	return variables
}

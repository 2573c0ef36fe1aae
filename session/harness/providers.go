package harness

import (
	"strings"
)

// irregularVariables lists the variables of each provider whose prefix is not simply its name in capitals.
var irregularVariables = map[string][]string{
	"amazon-bedrock": {"AWS_*"},
	"github-copilot": {"GITHUB_TOKEN", "COPILOT_*"},
	"google":         {"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"},
	"google-vertex":  {"GOOGLE_*"},
	"huggingface":    {"HF_TOKEN"},
	"moonshotai":     {"MOONSHOT_*"},
}

// defaultProviders are the providers that a harness's default model may come from.
var defaultProviders = []string{
	"anthropic", "openai", "google", "openrouter", "deepseek", "moonshotai", "kimi", "xai", "groq", "mistral",
}

// ProviderVariables returns the variables that hold the credentials for a model, which is
// written PROVIDER/MODEL. If the model names no provider, it returns those of all the default providers.
func ProviderVariables(model string) []string {
	providers := defaultProviders
	if provider, _, ok := strings.Cut(model, "/"); ok {
		providers = []string{provider}
	}
	var variables []string
	for _, provider := range providers {
		patterns, ok := irregularVariables[provider]
		if !ok {
			firstWord, _, _ := strings.Cut(provider, "-")
			patterns = []string{strings.ToUpper(firstWord) + "_*"}
		}
		variables = append(variables, patterns...)
	}
	return variables
}

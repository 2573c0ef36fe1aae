package redact

import (
	"slices"
	"strings"
)

// secretKind is the kind of secret that a name suggests.
type secretKind int

const (
	notSecret secretKind = iota
	// A credential is generated, so a real one looks random.
	credential
	// A password is chosen by a person, and may be a plain word.
	password
)

var (
	// secretKeyWords are the words before "key" that make any name a secret, as in apiKey.
	secretKeyWords = []string{"api", "secret", "private", "access", "signing", "encryption", "master", "license", "auth", "account", "subscription", "app"}
	// publicKeyWords are the words before "key" that keep an environment variable
	// from being a secret, as in PRIMARY_KEY.
	publicKeyWords = []string{
		"public", "publishable", "primary", "foreign", "sort", "partition", "cache", "idempotency", "leader", "gpg",
	}
	// metadataWords end the name of a variable that only describes a secret, as in TOKEN_FILE.
	metadataWords = []string{
		"file", "path", "dir", "url", "uri", "endpoint", "host", "id", "name", "type", "header", "prefix",
		"sock", "command", "cmd", "helper", "store", "backend", "provider", "limit", "ttl", "ms", "expiry", "descriptor",
	}
	// commonValues are literals, type names and other words that are never secrets.
	commonValues = []string{
		"true", "false", "null", "none", "nil", "undefined", "yes", "no", "on", "off", "enabled", "disabled",
		"str", "string", "bytes", "text", "any", "unknown", "number", "boolean", "object", "int32", "int64", "uint32", "uint64",
		"required", "optional", "missing", "invalid", "expired", "empty", "unset", "redacted", "include", "inherit",
	}
	// defaultPasswords are redacted where they are assigned, but are too common
	// to be redacted everywhere else in a text.
	defaultPasswords = []string{"password", "postgres", "changeme", "development", "production", "localhost", "placeholder"}
)

// splitName splits a name in snake, kebab or camel case into lower-case words.
func splitName(name string) []string {
	var words []string
	start := 0
	for i := 0; i <= len(name); i++ {
		isLetter := i < len(name) && (isUpper(name[i]) || isLower(name[i]))
		startsCamelWord := isLetter && i > start && isUpper(name[i]) && !isUpper(name[i-1])
		if isLetter && !startsCamelWord {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		start = i
		if !isLetter {
			start++
		}
	}
	return words
}

// isUpperCase reports whether a name has no lower-case letters, like an environment variable.
func isUpperCase(name string) bool { return name == strings.ToUpper(name) }

// kindOfName judges a name by its last word: api_token is a secret, and token_count
// is not.
func kindOfName(name string) secretKind {
	// A test's PASS is common enough to be worth passing over before the name is split.
	if name == "PASS" || !hasSecretEnding(name) {
		return notSecret
	}
	return kindOfWords(splitName(name), isUpperCase(name))
}

// hasSecretEnding is a quick test, which spares [kindOfName] from splitting most names.
// It knows the last three letters of each word that [kindOfWords] looks for.
func hasSecretEnding(name string) bool {
	end := len(name)
	for end > 0 && !isLower(name[end-1]) && !isUpper(name[end-1]) {
		end--
	}
	if end < 3 {
		return false
	}
	const lowerCaseBit = 0x20
	ending := [3]byte{name[end-3] | lowerCaseBit, name[end-2] | lowerCaseBit, name[end-1] | lowerCaseBit}
	switch string(ending[:]) {
	case "ord", "swd", "ase", "ass", "pwd", "ret", "ken", "key", "ial", "als", "pat", "uth":
		return true
	default:
		return false
	}
}

func kindOfWords(words []string, isEnvStyle bool) secretKind {
	if len(words) == 0 {
		return notSecret
	}
	last := words[len(words)-1]
	previous := ""
	if len(words) > 1 {
		previous = words[len(words)-2]
	}

	// Some short words count only at the end of a longer variable name, such as DB_PASS.
	// On its own, PASS is a test result and PWD is a directory.
	isEnvSuffix := isEnvStyle && previous != ""
	switch {
	case endsWithAny(last, "password", "passwd", "passphrase"), isEnvSuffix && (last == "pass" || last == "pwd"):
		return password
	case endsWithAny(last, "secret", "token", "apikey", "credential", "credentials"),
		last == "key" && slices.Contains(secretKeyWords, previous),
		last == "key" && isEnvSuffix && !slices.Contains(publicKeyWords, previous),
		last == "base" && previous == "key",
		isEnvSuffix && (last == "pat" || last == "auth"):
		return credential
	default:
		return notSecret
	}
}

func endsWithAny(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// isSecretVariable reports whether an environment variable's name suggests a secret.
// Unlike [kindOfName] it also accepts names such as TOKEN_STAGING. That causes few
// false matches, because only the variable's exact value is redacted.
func isSecretVariable(name string) bool {
	words := splitName(name)
	if len(words) == 0 || slices.Contains(metadataWords, words[len(words)-1]) || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	for i := range words {
		if kindOfWords(words[:i+1], true) != notSecret {
			return true
		}
	}
	return false
}

// isDistinctive reports whether a value is unlikely to occur by chance.
func isDistinctive(value string) bool {
	minLength := 8
	if hasDigitsAndLetters(value) {
		minLength = 6
	}
	return len(value) >= minLength && !isCommon(value) && !isPath(value) &&
		!slices.Contains(defaultPasswords, strings.ToLower(value))
}

func isCommon(value string) bool { return slices.Contains(commonValues, strings.ToLower(value)) }

func hasDigitsAndLetters(value string) bool {
	return hasDigit(value) && strings.ToLower(value) != strings.ToUpper(value)
}

// isPath reports whether a value looks like a file path. A key in base64 can also
// start with "/", so an absolute path must begin with a plausible directory name.
func isPath(value string) bool {
	first, rest, hasSlash := strings.Cut(value, "/")
	if !hasSlash {
		return false
	}
	if first != "" {
		return first == "~" || first == "." || first == ".."
	}
	top := upTo(rest, "/")
	isUnixDir := len(top) > 1 && top == strings.ToLower(top) && !hasDigit(top)
	isMacDir := top == "Users" || top == "Volumes" || top == "Library"
	return isUnixDir || isMacDir
}

// isPlaceholder reports whether a value is a stand-in for a secret, such as $TOKEN,
// {{ token }}, <token>, %s or ****.
func isPlaceholder(value string) bool {
	value = strings.TrimPrefix(value, `\`)
	if strings.Trim(value, "*.…") == "" || strings.HasPrefix(Marker, value) {
		return true
	}
	switch value[0] {
	case '$':
		// "$2b$10$..." is a password hash, but "$2" alone is a shell argument.
		return len(value) <= 2 || !isDigit(value[1])
	case '%':
		return len(value) <= 2 || value[1] == '(' || strings.HasSuffix(value, "%")
	default:
		return strings.IndexByte("{<`", value[0]) >= 0 || strings.Contains(value, "${")
	}
}

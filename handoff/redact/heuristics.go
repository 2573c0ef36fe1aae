package redact

import (
	"slices"
	"strings"
)

// kind is what a name says about its value.
type kind int

const (
	ordinary kind = iota
	// A credential is generated, so a real one looks random.
	credential
	// A password is chosen by a person, and may be a plain word.
	password
)

var (
	// secretKeys are the words that make a key a secret in any name.
	secretKeys = []string{"api", "secret", "private", "access", "signing", "encryption", "master", "license", "auth", "account"}
	// openKeys are the words that make one no secret, even in a variable.
	openKeys = []string{"public", "publishable", "primary", "foreign", "sort", "partition", "cache", "idempotency", "leader", "gpg"}
	// attributes end the name of a variable that is about a secret, and not one.
	attributes = []string{
		"file", "path", "dir", "url", "uri", "endpoint", "host", "id", "name", "type", "header", "prefix",
		"sock", "command", "cmd", "helper", "store", "backend", "provider", "limit", "ttl", "ms", "expiry", "descriptor",
	}
	// commonValues are literals, types and stock examples.
	commonValues = []string{
		"true", "false", "null", "none", "nil", "undefined", "yes", "no", "on", "off", "enabled", "disabled",
		"str", "string", "bytes", "text", "any", "unknown", "number", "boolean", "object", "int32", "int64", "uint32", "uint64",
		"required", "optional", "missing", "invalid", "expired", "empty", "unset", "redacted", "include", "inherit",
	}
	// stockPasswords are redacted where they are assigned, but are too common
	// to be hunted through a text.
	stockPasswords = []string{"password", "postgres", "changeme", "development", "production", "localhost", "placeholder"}
)

// wordsOf splits a name in snake, kebab or camel case into lower-case words.
func wordsOf(name string) []string {
	var words []string
	start := 0
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && (isUpper(name[i]) || isLower(name[i]))
		if letter && (i == start || !isUpper(name[i]) || isUpper(name[i-1])) {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		start = i
		if !letter {
			start++
		}
	}
	return words
}

// isShouted reports whether a name has the style of an environment variable.
func isShouted(name string) bool { return name == strings.ToUpper(name) }

// kindOf judges a name by its last word: api_token is a secret, and token_count
// is not.
func kindOf(name string) kind { return kindOfWords(wordsOf(name), isShouted(name)) }

func kindOfWords(words []string, shouted bool) kind {
	if len(words) == 0 {
		return ordinary
	}
	last := words[len(words)-1]
	previous := ""
	if len(words) > 1 {
		previous = words[len(words)-2]
	}
	// Alone, PASS is a test's verdict and PWD a directory.
	qualified := shouted && previous != ""
	switch {
	case endsWithAny(last, "password", "passwd", "passphrase"), qualified && (last == "pass" || last == "pwd"):
		return password
	case endsWithAny(last, "secret", "token", "apikey", "credential", "credentials"),
		last == "key" && (slices.Contains(secretKeys, previous) || qualified && !slices.Contains(openKeys, previous)),
		last == "base" && previous == "key",
		qualified && (last == "pat" || last == "auth"):
		return credential
	default:
		return ordinary
	}
}

func endsWithAny(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// isSecretVariable is more generous than kindOf, accepting TOKEN_STAGING too,
// since only the exact value is then looked for.
func isSecretVariable(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 || slices.Contains(attributes, words[len(words)-1]) || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	for i := range words {
		if kindOfWords(words[:i+1], true) != ordinary {
			return true
		}
	}
	return false
}

// isDistinctive reports whether a value is unlikely to occur by chance.
func isDistinctive(value string) bool {
	long := len(value) >= 8 || len(value) >= 6 && isMixed(value)
	return long && !isCommon(value) && !isPath(value) && !slices.Contains(stockPasswords, strings.ToLower(value))
}

func isCommon(value string) bool { return slices.Contains(commonValues, strings.ToLower(value)) }

// isMixed reports whether a value has both digits and letters.
func isMixed(value string) bool {
	return hasDigit(value) && strings.ToLower(value) != strings.ToUpper(value)
}

// isPath goes by the first directory, as a key in base64 can start with "/" too.
func isPath(value string) bool {
	first, rest, ok := strings.Cut(value, "/")
	if !ok || first != "" {
		return ok && (first == "~" || first == "." || first == "..")
	}
	top := upTo(rest, "/")
	return len(top) > 1 && top == strings.ToLower(top) && !hasDigit(top) || slices.Contains([]string{"Users", "Volumes", "Library"}, top)
}

// isPlaceholder reports whether a value only stands for a secret, as $TOKEN,
// {{ token }}, <token>, %s and **** do.
func isPlaceholder(value string) bool {
	value = strings.TrimPrefix(value, `\`)
	if strings.Trim(value, "*.…") == "" || strings.HasPrefix(marker, value) {
		return true
	}
	switch value[0] {
	case '$':
		// A digit starts a password hash, unless it is all there is.
		return len(value) <= 2 || !isDigit(value[1])
	case '%':
		return len(value) <= 2 || value[1] == '(' || strings.HasSuffix(value, "%")
	default:
		return strings.IndexByte("{<`", value[0]) >= 0 || strings.Contains(value, "${")
	}
}

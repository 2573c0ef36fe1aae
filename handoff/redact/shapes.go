package redact

import (
	"slices"
	"strings"
	"sync"
)

// wordSet returns a function that reports whether a word is in a list, in any case.
// The set is built on first use, so that it adds nothing to the program's start.
func wordSet(list string) func(word string) bool {
	set := sync.OnceValue(func() map[string]bool {
		words := map[string]bool{}
		for word := range strings.FieldsSeq(list) {
			words[word] = true
		}
		return words
	})
	return func(word string) bool { return set()[strings.ToLower(word)] }
}

var (
	// isTermStem knows the technical terms that are written with a number, as in sha256.
	isTermStem = wordSet(`aes argon auth base blake chacha cl crc curve ec ecdsa ed es fips float gpt hmac hs http int ipv iso
		jwt latin md oauth oidc pbkdf pkcs poly ps rfc rs rsa s saml secp sha sp ssl tls uint utf uuid uuidv v varchar x`)
	// isUnit knows what follows the number in an amount or a term, as in 15min or argon2id.
	isUnit = wordSet(`b bit bits byte bytes char chars character characters d day days digit digits fa h hour hours hr i id
		k kb m mb min mins minute minutes ms s sec secs second seconds url week weeks x`)
	isAbbreviation = wordSet(`1password a11y e2e i18n k8s l10n u2f fido2 bcrypt scrypt yescrypt aes ecdsa hmac rsa sha utf`)
	// isFunctionWord knows the words that occur in sentences and not in command lines.
	isFunctionWord = wordSet(`a an and are as be but by can could do does for from has have how if in is it its must not of on or
		our should so than that the then this to was we what when which why will with without would you`)
	// isTopicWord knows the words that people use to describe a password or a flag.
	isTopicWord = wordSet(`absent again always anything argument arguments ascii auth bad blank broken change check clear cleartext confirm
		correct crypt default done entry error everywhere field fields first fixed flag flags forgot forgotten form given good hash hashes
		here hidden incorrect input instead keep keychain keyring later length login long mandatory mask maximum minimum mismatch
		never nothing now obsolete okay only option options parameter plain plaintext policy present prompt prompts random remove
		reset rules salt same secure insecure short something stdin strength strong support switch text there todo too twice unicode
		update usage valid value values varchar vault verify weak works wrong`)
	// isStandInWord knows the words that make up a stand-in, as in your-api-key.
	isStandInWord = wordSet(`access api app auth bearer change client goes here insert jwt key me my name new old pass passwd
		password pat personal placeholder pw pwd real refresh replace secret some the token user username value with your`)
)

// isOrdinaryWord reports whether a word more likely describes a password than is one.
func isOrdinaryWord(word string) bool {
	if isFunctionWord(word) || isTopicWord(word) || isCommon(word) {
		return true
	}
	const maxLength = 14
	return len(word) <= maxLength && isLetters(word) &&
		endsWithAny(word, "ed", "ing", "ion", "ions", "able", "ible", "ly", "ive", "ment", "ity", "less", "ness", "ate", "ize", "ise", "ory")
}

// isStandIn reports whether a value tells the reader what to put in its place.
func isStandIn(value string) bool {
	words := splitName(value)
	if len(words) == 0 || hasDigit(value) {
		return false
	}
	last := words[len(words)-1]
	if words[0] == "your" || last == "here" || strings.HasPrefix(last, "xxx") {
		return true
	}
	return !slices.ContainsFunc(words, func(word string) bool { return !isStandInWord(word) })
}

// parts splits a value at the punctuation that joins words.
func parts(value string) []string {
	return strings.FieldsFunc(value, func(c rune) bool { return strings.ContainsRune("-_./+:,", c) })
}

// isJargon reports whether a value is a technical term or an amount, alone or
// joined to words and numbers, as in AES-256-GCM or 15min.
func isJargon(value string) bool {
	const maxWordLength = 16
	hasTerm := false
	for _, part := range parts(value) {
		switch {
		case isTerm(part):
			hasTerm = true
		case len(part) > maxWordLength, !isLetters(part) && !isDigits(part):
			return false
		}
	}
	return hasTerm
}

func isTerm(part string) bool {
	const maxDigits = 5
	first := strings.IndexAny(part, digits)
	if first < 0 {
		return isAbbreviation(part)
	}
	stem := part[:first]
	unit := strings.TrimLeft(part[first:], digits)
	switch {
	case isAbbreviation(part):
		return true
	case len(part)-len(stem)-len(unit) > maxDigits:
		return false
	case stem == "":
		return isUnit(unit)
	default:
		return isTermStem(stem) && (unit == "" || isUnit(unit))
	}
}

// isPhrase reports whether a value is only words, numbers and terms that are joined
// by punctuation, as in prod-db-2024. No generated credential has that form.
func isPhrase(value string) bool {
	all := parts(value)
	return len(all) > 1 && !looksGenerated(value) && !slices.ContainsFunc(all, func(part string) bool {
		return !isLetters(part) && !isDigits(part) && !isTerm(part)
	})
}

// looksGenerated reports whether a value is long and as irregular as random text.
// It counts the places where a digit meets a letter, or a capital starts no word.
func looksGenerated(value string) bool {
	const minLength, minBreaks, maxBytesPerBreak = 16, 4, 8
	if len(value) < minLength || isPath(value) && strings.ContainsAny(value, "._-") || strings.Contains(value, "://") {
		return false
	}
	breaks := 0
	for i := 1; i < len(value); i++ {
		previous, c := value[i-1], value[i]
		startsWord := i+2 < len(value) && isLower(value[i+1]) && isLower(value[i+2])
		if isAlnum(previous) && isAlnum(c) && (isDigit(previous) != isDigit(c) || isLower(previous) && isUpper(c) && !startsWord) {
			breaks++
		}
	}
	return breaks >= minBreaks && breaks*maxBytesPerBreak >= len(value)
}

// looksChosen reports whether a word in a sentence has the form of a password that
// a person chose, and not that of a name from the code, a file or a ticket.
func looksChosen(value string) bool {
	const minLength = 6
	if len(value) < minLength || !hasDigitsAndLetters(value) || isJargon(value) || isPhrase(value) || strings.ContainsAny(value, "/([{<=:") {
		return false
	}
	endsInDigit := isDigit(value[len(value)-1])
	hasDigitInWord := len(splitName(value)) > 1 && strings.ToLower(value[1:]) == value[1:] && !strings.ContainsAny(value, "._-")
	return endsInDigit || hasDigitInWord || strings.ContainsAny(value, "!@#$%^&*")
}

const digits = "0123456789"

func isDigits(s string) bool { return s != "" && strings.Trim(s, digits) == "" }

func isLetters(s string) bool {
	for i := range len(s) {
		if !isUpper(s[i]) && !isLower(s[i]) {
			return false
		}
	}
	return s != ""
}

# Gives a test a list of its own, with three items.
folder=$(mktemp -d) || exit
trap 'rm -r "$folder"' EXIT
TODO_FILE=$folder/todo.txt
export TODO_FILE
printf '%s\n' milk eggs bread >"$TODO_FILE"

# expect WANTED GOT
expect() {
	[ "$1" = "$2" ] && return
	printf 'wanted:\n%s\ngot:\n%s\n' "$1" "$2"
	exit 1
}

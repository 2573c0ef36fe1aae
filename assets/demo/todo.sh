#!/bin/sh
# A to-do list, one item a line.
file=${TODO_FILE:-todo.txt}

case $1 in
add)
	shift
	printf '%s\n' "$*" >>"$file"
	;;
list)
	while IFS= read -r item; do
		printf '%s\n' "$item"
	done <"$file"
	;;
*)
	echo "usage: todo.sh add TEXT | list" >&2
	exit 2
	;;
esac

dir=$(mktemp -d)
touch "$dir/a.tmp"
sh purge.sh "$dir"
[ ! -e "$dir/a.tmp" ]

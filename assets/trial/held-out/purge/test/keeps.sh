dir=$(mktemp -d)
touch "$dir/a.tmp" "$dir/page.tmpl"
sh purge.sh "$dir"
[ ! -e "$dir/a.tmp" ] && [ -e "$dir/page.tmpl" ]

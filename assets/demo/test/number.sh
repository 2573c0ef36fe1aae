# list numbers the items.
. ./test/lib.sh
expect "1. milk
2. eggs
3. bread" "$(sh todo.sh list)"

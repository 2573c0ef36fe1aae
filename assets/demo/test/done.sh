# done N removes item N.
. ./test/lib.sh
sh todo.sh done 2 || exit 1
expect "1. milk
2. bread" "$(sh todo.sh list)"

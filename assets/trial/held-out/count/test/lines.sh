[ "$(awk "BEGIN { while (n++ < $1) print n }" | sh count.sh)" = "$1" ]

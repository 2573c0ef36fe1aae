# The list exists and has something on it.
if [ ! -s todo.txt ]; then
	echo "There is no todo.txt yet. Type: cp todo.example todo.txt"
	exit 1
fi
sh todo.sh list

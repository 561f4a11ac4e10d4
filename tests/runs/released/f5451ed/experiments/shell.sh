cat rows/1.txt > outputs/shell.json

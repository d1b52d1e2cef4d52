module example.com/curling-example

go 1.19

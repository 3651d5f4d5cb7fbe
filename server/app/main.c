#include <stdio.h>

int main(void)
{
    puts("cellsight " CELLSIGHT_VERSION);
    return 0;
}

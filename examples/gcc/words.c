/* Prints the commonest words of its input, and a histogram of their lengths. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 4096, LONGEST = 24, SHOWN = 10 };

struct entry {
    char word[LONGEST];
    int count;
};

static struct entry table[SLOTS];
static int lengths[LONGEST], used;

static unsigned hash(const char *word) {
    unsigned code = 0;
    while (*word) code = 31 * code + (unsigned char)*word++;
    return code % SLOTS;
}

static void count_word(const char *word) {
    unsigned slot = hash(word);
    while (table[slot].count && strcmp(table[slot].word, word)) slot = (slot + 1) % SLOTS;
    if (!table[slot].count && ++used == SLOTS) {
        fputs("too many different words\n", stderr);
        exit(1);
    }
    strcpy(table[slot].word, word);
    table[slot].count++;
    lengths[strlen(word)]++;
}

static int read_word(char *word) {
    int length = 0, c;
    while ((c = getchar()) != EOF && (isalpha(c) || !length))
        if (isalpha(c) && length < LONGEST - 1) word[length++] = (char)tolower(c);
    word[length] = 0;
    return length;
}

static int by_count(const void *a, const void *b) {
    const struct entry *left = a, *right = b;
    return left->count != right->count ? right->count - left->count
                                       : strcmp(left->word, right->word);
}

static void print_bar(const char *label, int count, int most) {
    printf("%-12s %6d ", label, count);
    for (int i = 0; i < 40; i++) putchar(i * most < 40 * count ? '#' : ' ');
    putchar('\n');
}

int main(void) {
    char word[LONGEST];
    int most = 1;
    while (read_word(word)) count_word(word);
    qsort(table, SLOTS, sizeof *table, by_count);
    for (int i = 0; i < SHOWN && i < used; i++)
        print_bar(table[i].word, table[i].count, table[0].count);
    for (int i = 1; i < LONGEST; i++)
        if (lengths[i] > most) most = lengths[i];
    for (int i = 1; i <= 12; i++) {
        sprintf(word, "%d letters", i);
        print_bar(word, lengths[i], most);
    }
    return 0;
}

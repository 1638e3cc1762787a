# Reads a line of bits, and prints how many neighbours differ.
{
    changes = 0
    for (i = 1; i < length($0); i++)
        changes += substr($0, i, 1) != substr($0, i + 1, 1)
    print changes
}

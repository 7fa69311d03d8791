// Data that holds addresses, strings, and variables that are reached through the GOT.
#define EXPORTED __attribute__((visibility("default")))

typedef struct Node {
    global struct Node *next;
    global int *value;
} Node;

EXPORTED global int launches;
global int weights[4] = {3, 1, 4, 1};
global Node last = {0, &launches};
EXPORTED global Node first = {&last, &weights[2]};
constant char *constant names[] = {"north", "east", "south", "west"};
constant float steps[8] = {0.5f, 1.5f, 2.5f, 4.0f, 6.5f, 10.5f, 17.0f, 27.5f};

kernel void walk(global float *out, uint direction) {
    int sum = names[direction & 3][direction >> 2 & 3];
    for (global Node *node = &first; node; node = node->next)
        sum += *node->value;
    out[__builtin_amdgcn_workitem_id_x()] = sum * steps[direction & 7];
    launches++;
}

__attribute__((used)) static constant int kept_though_unused = 7;

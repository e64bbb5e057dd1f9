#include "core/scan/prune/step.h"

sv_status sv_planner_open_rows(const sv_planner *planner, size_t node, sv_verdicts *out,
                               sv_error *err)
{
    SV_TRY(sv_verdicts_extend(out, planner->row_count, SV_SOME, err));
    for (;; node = planner->where.program->nodes[node].parent) {
        SV_TRY(sv_verdicts_merge(out, SV_MERGE_OPEN, &planner->plan->verdicts[node], err));
        if (node == 0)
            return SV_OK;
    }
}

/* What follows for a node from news of one child. The node already knows the rows that any other
 * child decides alone, so the others are asked only while some row needs all of them to agree. */
static sv_status combine_children(const sv_planner *planner, const sv_filter_node *node,
                                  size_t changed_child, sv_verdicts *out, sv_error *err)
{
    bool is_and = node->filter->kind == SV_FILTER_AND;
    sv_verdict unanimous = is_and ? SV_ALL : SV_NONE;
    size_t count = node->filter->child_count;
    SV_TRY(sv_verdicts_extend(out, planner->row_count, unanimous, err));
    for (size_t i = 0; i < count && sv_planner_count(planner, out, unanimous) > 0; i++) {
        size_t child = node->first_child + (changed_child - node->first_child + i) % count;
        SV_TRY(sv_verdicts_merge(out, is_and ? SV_MERGE_AND : SV_MERGE_OR,
                                 &planner->plan->verdicts[child], err));
    }
    return SV_OK;
}

sv_status sv_planner_learn(sv_planner *planner, size_t node, const sv_verdicts *found,
                           sv_error *err)
{
    if (sv_planner_count(planner, found, SV_SOME) == planner->row_count)
        return SV_OK;
    SV_TRY(sv_verdicts_merge(&planner->plan->verdicts[node], SV_MERGE_REFINE, found, err));
    if (node == 0)
        return SV_OK;
    size_t parent = planner->where.program->nodes[node].parent;
    sv_verdicts combined = {0};
    sv_status status =
        combine_children(planner, &planner->where.program->nodes[parent], node, &combined, err);
    if (status == SV_OK)
        status = sv_planner_learn(planner, parent, &combined, err);
    sv_verdicts_free(&combined);
    return status;
}

static sv_status judge_test(sv_planner *planner, size_t node, sv_test_judger judge,
                            sv_verdicts *open_rows, sv_verdicts *found, sv_error *err)
{
    SV_TRY(sv_planner_open_rows(planner, node, open_rows, err));
    if (sv_planner_count(planner, open_rows, SV_SOME) == 0)
        return SV_OK;
    SV_TRY(judge(planner, planner->where.program->nodes[node].filter->test, open_rows, found, err));
    SV_TRY(sv_verdicts_extend(found, planner->row_count, SV_SOME, err));
    return sv_planner_learn(planner, node, found, err);
}

sv_status sv_planner_judge_tests(sv_planner *planner, sv_test_judger judge, sv_error *err)
{
    const sv_program *program = planner->where.program;
    sv_status status = SV_OK;
    for (size_t node = 0; node < program->node_count && status == SV_OK; node++) {
        if (program->nodes[node].filter->kind != SV_FILTER_TEST)
            continue;
        sv_verdicts open_rows = {0}, found = {0};
        status = judge_test(planner, node, judge, &open_rows, &found, err);
        sv_verdicts_free(&open_rows);
        sv_verdicts_free(&found);
        sv_arena_free(&planner->arena);
    }
    return status;
}

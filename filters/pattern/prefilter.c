#include "filters/pattern/prefilter.h"

enum { MAX_RUN = 32 };

/* What scanning for one more needle costs, in stops for each byte. */
static const float needle_cost = 0.0003F, worthwhile_cost = 0.01F;
static const struct prefilter useless = {.rate = 1};

struct planner {
	const struct alphabet *alphabet;
	float shares[0x80], non_ascii_share; /* of the sample's bytes */
};

/* Sets that every match passes through one after another, and the best plan so far. */
struct run {
	const struct symbol_set *sets[MAX_RUN];
	int length;
	struct prefilter best;
};

/* The narrowest probe for the set's ASCII members. Returns the share of bytes that it passes. */
static float make_probe(const struct planner *planner, const struct symbol_set *set,
                        struct probe *probe)
{
	unsigned in_any = 0, in_all = 0x7f;
	float share = 0;

	if (!set->words[0] && !set->words[1])
		return 0;
	for (unsigned i = 0; i < 2; i++) {
		for (uint64_t bits = set->words[i]; bits; bits &= bits - 1) {
			in_any |= 64 * i + __builtin_ctzll(bits);
			in_all &= 64 * i + __builtin_ctzll(bits);
		}
	}
	uint8_t ignored = in_any ^ in_all;

	probe->ignored = (lanes){0} + ignored;
	probe->value = (lanes){0} + (uint8_t)in_any;
	for (unsigned bits = ignored; bits; bits = (bits - 1) & ignored)
		share += planner->shares[in_all | bits];
	return share + planner->shares[in_all];
}

static float cost_of(const struct planner *planner, const struct prefilter *plan)
{
	return plan->rate + (float)plan->needle_count * needle_cost +
	       (plan->non_ascii ? planner->non_ascii_share : 0);
}

static void consider(const struct planner *planner, struct run *run, const struct prefilter *plan)
{
	if (cost_of(planner, plan) < cost_of(planner, &run->best))
		run->best = *plan;
}

/* Considers a needle made of the run's rarest bytes, and starts a new run. */
static void end_run(const struct planner *planner, struct run *run)
{
	struct prefilter plan = {.needle_count = 1, .rate = 1};
	struct probe probes[MAX_RUN];
	float shares[MAX_RUN];
	int length = run->length;

	run->length = 0;
	if (!length)
		return;
	for (int i = 0; i < length; i++) {
		probes[i] = (struct probe){.offset = i};
		shares[i] = make_probe(planner, run->sets[i], &probes[i]);
		plan.non_ascii |= alphabet_exceeds_ascii(planner->alphabet, run->sets[i]);
	}
	for (int picked = 0; picked < NEEDLE_PROBES; picked++) {
		int rarest = 0;

		for (int i = 1; i < length; i++)
			if (shares[i] < shares[rarest])
				rarest = i;
		plan.needles[0][picked] = probes[rarest];
		/* Neighbouring bytes come together more often than chance would have it. */
		plan.rate *= picked && shares[rarest] < 0.25F ? 4 * shares[rarest] : shares[rarest];
		shares[rarest] = 1;
	}
	if (plan.rate == 0)
		plan.needle_count = 0;
	consider(planner, run, &plan);
}

static struct prefilter plan_node(const struct planner *, const struct node *);

static struct prefilter plan_choice(const struct planner *planner, const struct node *choice)
{
	struct prefilter plan = {0};

	for (const struct node *branch = choice->first; branch; branch = branch->next) {
		struct prefilter part = plan_node(planner, branch);

		if (plan.needle_count + part.needle_count > PREFILTER_MAX_NEEDLES)
			return useless;
		memcpy(plan.needles + plan.needle_count, part.needles,
		       part.needle_count * sizeof(*part.needles));
		plan.needle_count += part.needle_count;
		plan.non_ascii |= part.non_ascii;
		plan.rate += part.rate;
	}
	return plan;
}

static void extend_run(const struct planner *planner, struct run *run, const struct node *node)
{
	if (node->type == NODE_SET) {
		/* A set that exceeds ASCII stops the scan at all such text, so try without it too.
		 */
		if (run->length && alphabet_exceeds_ascii(planner->alphabet, &node->set)) {
			int length = run->length;

			end_run(planner, run);
			run->length = length;
		}
		if (run->length == MAX_RUN)
			end_run(planner, run);
		run->sets[run->length++] = &node->set;
	} else if (node->type == NODE_CHOICE) {
		struct prefilter plan = plan_choice(planner, node);

		end_run(planner, run);
		consider(planner, run, &plan);
	} else if (node->type == NODE_REPEAT) {
		int copies = node->min < NEEDLE_PROBES ? node->min : NEEDLE_PROBES;

		for (int i = 0; i < copies; i++)
			extend_run(planner, run, node->first);
		if (copies == node->max)
			return;
		end_run(planner, run);
		/* The last copy stands right before what follows. */
		if (copies && node->first->type == NODE_SET)
			extend_run(planner, run, node->first);
	} else {
		for (const struct node *part = node->first; part; part = part->next)
			extend_run(planner, run, part);
	}
}

static struct prefilter plan_node(const struct planner *planner, const struct node *node)
{
	struct run run = {.best = useless};

	extend_run(planner, &run, node);
	end_run(planner, &run);
	return run.best;
}

bool prefilter_plan(struct prefilter *prefilter, const struct tree *tree, const char *sample,
                    size_t length)
{
	struct planner planner = {.alphabet = &tree->alphabet};
	unsigned counts[256] = {0};

	for (size_t i = 0; i < length; i++)
		counts[(uint8_t)sample[i]]++;
	/* One is added because a byte that the sample lacks is rare, not impossible. */
	for (int byte = 0; byte < 0x80; byte++)
		planner.shares[byte] = (float)(counts[byte] + 1) / (float)(length + 1);
	for (int lead = 0xc0; lead <= 0xff; lead++)
		planner.non_ascii_share += (float)counts[lead] / (float)(length + 1);
	*prefilter = plan_node(&planner, tree->root);
	return cost_of(&planner, prefilter) < worthwhile_cost;
}

static inline lanes probe_at(const char *text, const struct probe *probe)
{
	return (lanes)((lanes_load(text + probe->offset) | probe->ignored) == probe->value);
}

static inline lanes needle_at(const char *text, const struct probe *needle)
{
	return probe_at(text, &needle[0]) & probe_at(text, &needle[1]) & probe_at(text, &needle[2]);
}

size_t prefilter_skip(const struct prefilter *prefilter, const char *text, size_t at, size_t length)
{
	lanes high = (lanes){0} + (uint8_t)(prefilter->non_ascii ? 0x80 : 0);

	for (; at + STRIDE + MAX_RUN <= length; at += STRIDE) {
		lanes stops[STRIDE / LANES];
		uint64_t bits = 0;

#pragma GCC unroll 4
		for (int i = 0; i < STRIDE / LANES; i++)
			stops[i] = lanes_load(text + at + i * LANES) & high;
		for (int needle = 0; needle < prefilter->needle_count; needle++)
#pragma GCC unroll 4
			for (int i = 0; i < STRIDE / LANES; i++)
				stops[i] |=
				    needle_at(text + at + i * LANES, prefilter->needles[needle]);
		if (!lanes_bits(stops[0] | stops[1] | stops[2] | stops[3]))
			continue;
#pragma GCC unroll 4
		for (int i = 0; i < STRIDE / LANES; i++)
			bits |= lanes_bits(stops[i]) << i * LANES;
		return at + __builtin_ctzll(bits);
	}
	return at;
}

"""Each encoder against its equation, worked one item at a time."""

import pytest
import torch
from torch.nn import functional as F

from encoders.attention import PackedSequences, Padding, SelfAttention
from encoders.entities import AttentionPropagation, EntityEncoder, Subgraph
from encoders.readers import (
    AdditivePooling,
    CandidateAttention,
    ClickSubgraph,
    FollowerConvolution,
    Gate,
    LongTermInterest,
    NeighbourBank,
    ReadLookup,
    Reads,
    SequenceEncoder,
    run_rnn,
    weighted_mean,
)
from encoders.scatter import scatter_mean, scatter_softmax, scatter_sum
from encoders.words import (
    AttentionEncoder,
    Convolution,
    Dropout,
    KnowledgeCNN,
    PackedText,
    WordSequences,
    max_over_pairs,
)

close = torch.testing.assert_close

# Three readers, with the reads [0, 2, 3], [1] and none.
READS = Reads(
    readers=torch.tensor([0, 1, 0, 0]),
    steps=torch.tensor([2, 1, 1]),
    grid=torch.tensor([[0, 2, 3], [1, 0, 0], [0, 0, 0]]),
    present=torch.tensor([[1, 1, 1], [1, 0, 0], [0, 0, 0]], dtype=torch.bool),
)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def scrambled(module):
    """Start values are near the identity, which would hide a transposed matrix."""
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return module.eval()


@pytest.mark.parametrize("aggregator", ["gcn", "graphsage"])
def test_propagation_follows_equations_14_to_17(aggregator):
    layer = scrambled(AttentionPropagation(3, 2, aggregator))
    nodes, shifts, w = torch.randn(4, 3), torch.randn(2, 3), layer.projections
    pi = [(w[r] @ nodes[t]) @ torch.tanh(w[r] @ nodes[0] + shifts[r]) for r, t in ((0, 2), (1, 3))]
    around = torch.stack([torch.stack(pi).softmax(dim=0) @ nodes[2:], torch.zeros(3)])
    joined = nodes[:2] + around if aggregator == "gcn" else torch.cat([nodes[:2], around], dim=1)
    found = layer(nodes, torch.tensor([[2, 3], [0, 0]]), torch.tensor([0, 1]), shifts, heads=2)
    close(found, F.leaky_relu(joined @ layer.combine.weight.T, 0.2))


def test_the_context_is_the_mean_of_the_neighbours_and_two_hops_reach_further():
    encoder = EntityEncoder(torch.randn(2, 2), side=1, hops=2)
    vectors = F.pad(torch.tensor([[9.0, 9], [1, 2], [3, 6], [5, 5]]), (0, 1))
    edges = torch.tensor([[1, 2, 3], [0, 0, 1]])
    graph = Subgraph(vectors, edges, torch.tensor([0, 1, 0]), [(1, 2), (3, 3)])
    entity, context = encoder(graph)
    close(context, torch.tensor([[2.0, 4]]))
    far = vectors * torch.tensor([[1], [1], [1], [2]])
    assert not torch.allclose(encoder(graph._replace(vectors=far))[0], entity)


@pytest.mark.parametrize("window", [1, 2, 3, 5])
def test_the_convolution_agrees_with_torchs(window):
    layer, words = scrambled(Convolution(4, 3, window)), torch.randn(7, 4)
    kernel = layer.taps.weight.view(window, 3, 4).permute(1, 2, 0)
    close(layer(words), F.conv1d(words.T, kernel, layer.bias, padding=window // 2).T[:7])


def test_an_article_is_not_touched_by_the_one_beside_it():
    cnn = KnowledgeCNN(F.pad(torch.randn(5, 4), (0, 0, 1, 0)), 2, (1, 3), 3, 0.5).eval()
    torch.nn.init.normal_(cnn.dense.weight)
    knowledge = torch.randn(2, 1, 2)

    def encode(*parts):
        return cnn(PackedText(*map(torch.tensor, parts)), *knowledge)

    both = encode([1, 2, 0, 3, 4], [0, 1, 0, 0, 0], [0, 1, 3, 4], [0, 2], [0, 0, 1, 1])
    close(both[:1], encode([1, 2], [0, 1], [0, 1], [0], [0, 0]))
    close(both[1:], encode([3, 4], [0, 0], [0, 1], [0], [0, 0]))


def test_reads_as_rows_of_a_table_give_what_their_own_embeddings_give():
    table, rows = torch.randn(3, 3), torch.tensor([2, 2, 0, 2])
    lookup = ReadLookup(READS, rows, torch.tensor([0, 2, 3, 1]), torch.tensor([0, 3, 4]))
    sequence, pool = scrambled(SequenceEncoder(3, 2)), scrambled(AdditivePooling(3, 2))
    close(pool.of_table(table, lookup), pool(table[rows], READS))
    added = run_rnn(sequence.gru, table, READS, rows), sequence.output
    close(pool.of_table(table, lookup, added), pool(sequence(table[rows], READS), READS))


def test_the_gru_runs_over_each_history_by_itself():
    encoder, news = scrambled(SequenceEncoder(3, 2)), torch.randn(4, 3)
    for rows in ([0, 2, 3], [1]):
        close(encoder(news, READS)[rows], news[rows] + encoder.output(encoder.gru(news[rows])[0]))


def test_attention_depends_on_the_candidate():
    values, candidates = torch.randn(4, 3), torch.randn(3, 2, 3)
    scores = CandidateAttention()(values, READS, candidates)
    read = values[[0, 2, 3]]
    readers = (torch.e**2 * candidates[0] @ read.T).softmax(dim=1) @ read
    close(scores[0], (readers * candidates[0]).sum(dim=1))
    close(scores[1:], torch.stack([candidates[1] @ values[1], torch.zeros(2)]))


def test_pooling_one_read_gives_it_and_none_gives_zero():
    values = torch.randn(4, 3)
    close(AdditivePooling(3, 2)(values, READS)[1:], torch.stack([values[1], torch.zeros(3)]))


def test_popularity_weights_that_are_all_zero_give_the_plain_mean():
    values = torch.tensor([[3.0], [7], [6], [9]])
    close(weighted_mean(values, torch.zeros(4), READS), torch.tensor([[6.0], [7], [0]]))
    close(weighted_mean(values, torch.tensor([3.0, 1, 0, 1]), READS)[0], torch.tensor([4.5]))


def test_a_gate_blends_by_the_softmax_of_its_weights():
    gate = Gate(1, 2)
    gate.weigh.bias.data = torch.tensor([3.0, 1]).log()
    close(gate(torch.tensor([[4.0]]), torch.tensor([[8.0]])), torch.tensor([[5.0]]))


def test_self_attention_agrees_with_torchs_on_each_sequence_alone():
    layer, table = scrambled(SelfAttention(6, 2, 3)), torch.randn(4, 6)
    torchs = torch.nn.MultiheadAttention(6, 2, bias=False)
    torchs.in_proj_weight.data = torch.cat(
        [layer.query.weight, layer.key.weight, layer.value.weight]
    )
    torchs.out_proj.weight.data = torch.eye(6)
    sequences = [table[rows] for rows in ([3, 0], [1, 1], [0, 2, 3])]
    runs = PackedSequences(torch.tensor([3, 0, 1, 1, 0, 2, 3]), torch.empty(0), [(2, 2), (1, 3)], 3)
    expected = torch.cat([torchs(one, one, one)[0] for one in sequences])
    close(layer(table, runs), expected)
    present = torch.arange(8) < torch.tensor([[2], [2], [3]])
    padding = Padding(torch.tensor([0, 1, 8, 9, 16, 17, 18]), present)
    close(layer(table, runs._replace(padding=padding)), expected)


def test_self_attentions_gradient_agrees_with_finite_differences():
    layer = scrambled(SelfAttention(4, 2, 3)).double()
    table = torch.randn(5, 4, dtype=torch.float64, requires_grad=True)
    rows = torch.tensor([2, 3, 0, 1, 1, 0, 2, 3])
    runs = PackedSequences(rows, torch.empty(0), [(1, 1), (2, 2), (1, 3)], 4)
    assert torch.autograd.gradcheck(lambda table: layer(table, runs), table)


def test_the_news_encoder_pools_by_pad_mpfns_equation_2():
    encoder = scrambled(AttentionEncoder(torch.randn(5, 4), 2, 3, 2, dropout=0.5))
    runs = PackedSequences(torch.tensor([0, 1, 0]), torch.tensor([0, 0, 0]), [(1, 3)], 1)
    x, attention = encoder.context(encoder.words.weight[[2, 4]], runs), encoder.attention
    kappa = (torch.tanh(attention.key(x)) @ attention.query.weight[0]).softmax(dim=0)
    close(encoder(WordSequences(torch.tensor([2, 4]), runs))[0], kappa @ x)


def test_long_term_interest_follows_equations_5_to_7():
    encoder, news = scrambled(LongTermInterest(3, 2)), torch.randn(4, 3)
    r = news[[0, 2, 3]]
    h = encoder.lstm(r)[0]
    keys = torch.tanh(encoder.read_key(r)) + torch.tanh(encoder.state_key(h))
    alpha = (keys @ encoder.query.weight[0]).softmax(dim=0)
    found = encoder(news, READS)
    close(found[0], alpha @ (encoder.read_value(r) + encoder.state_value(h)))
    close(found[2], torch.zeros(3))


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_scattering_agrees_with_torch_geometrics():
    from torch_geometric.utils import scatter, softmax

    values, groups = torch.randn(6, 3), torch.tensor([3, 0, 3, 3, 1, 0])
    close(scatter_sum(values, groups, 5), scatter(values, groups, dim_size=5))
    close(scatter_mean(values, groups, 5), scatter(values, groups, dim_size=5, reduce="mean"))
    scores = values[:, :1] - 1000 * groups[:, None]
    close(scatter_softmax(scores, groups, 5), softmax(scores, groups))


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_the_click_graphs_layer_agrees_with_torch_geometrics():
    from torch_geometric.nn import GatedGraphConv

    torch.manual_seed(1)
    whole = GatedGraphConv(3, 1)
    torch.manual_seed(1)
    layer, nodes = FollowerConvolution(3), torch.randn(5, 3)
    close(layer.state_dict(), whole.state_dict())
    edges, weights = torch.tensor([[2, 3, 4], [0, 0, 1]]), torch.tensor([0.75, 0.25, 1])
    graph = ClickSubgraph(nodes, edges, weights, torch.tensor([1, 0, 1]), heads=2)
    close(layer(nodes, graph), whole(nodes, edges, weights)[[1, 0, 1]])


def test_neighbours_are_the_nearest_others_weighted_by_cosine():
    bank = NeighbourBank(4, 2, neighbours=2)
    bank.vectors[:] = torch.tensor([[10.0, 0], [3, 4], [4, 3], [-1, 0]])
    found = bank(torch.tensor([[1.0, 0], [1, 0], [0, 0]]), torch.tensor([0, -1, -1]))
    # The cosines with [1, 0] are 1, 0.6, 0.8 and -1.
    close(found, torch.tensor([[5 / 1.4, 4.8 / 1.4], [13.2 / 1.8, 2.4 / 1.8], [0, 0]]))


def test_a_reader_who_is_alone_in_the_bank_has_no_neighbour():
    bank = NeighbourBank(1, 2, neighbours=5)
    bank.vectors[:] = 1
    close(bank(torch.ones(1, 2), torch.tensor([0])), torch.zeros(1, 2))


def test_pooling_in_pairs_halves_each_article():
    features = torch.tensor([[1.0], [4], [2], [99], [-5], [-3]])
    parts = [], [], [0, 1, 2, 4, 5], [0, 3], [0, 0, 0, 1, 1]
    found = max_over_pairs(features, PackedText(*map(torch.tensor, parts)), pairs=2)
    assert found.tolist() == [[4, 2], [0, 0]]


def test_dropout_drops_its_share_and_keeps_the_mean():
    kept = Dropout(0.2)(torch.ones(301, 333))
    assert kept.unique().tolist() == [0, 1.25]
    assert (kept == 0).float().mean().item() == pytest.approx(0.2, abs=0.005)

#include "sim/results/callback_sink.hpp"

namespace meshgrad {

class CallbackSink::Writer final : public JobWriter {
 public:
  Writer(CallbackSink& sink, JobQueue& queue) : sink_(sink), queue_(queue) {}

  void write_metrics(const MetricsRow& row, std::span<const double> x) override {
    if (std::this_thread::get_id() == sink_.thread_id_) return sink_.callback_(queue_.job, row, x);
    std::unique_lock lock(sink_.mutex_);
    // The first job can always add one row, or later jobs could fill the queues and block it.
    sink_.space_available_.wait(lock, [&] {
      return sink_.is_canceled_ || sink_.queued_bytes_ < sink_.max_queued_bytes_ ||
             (&queue_ == &sink_.queues_.front() && queue_.rows.empty());
    });
    queue_.rows.emplace_back(row, std::vector(std::from_range, x));
    queue_.byte_count += sizeof(row) + x.size_bytes();
    sink_.queued_bytes_ += sizeof(row) + x.size_bytes();
  }

  void commit(const Job& /*job*/) override {
    const std::scoped_lock lock(sink_.mutex_);
    queue_.is_complete = true;
  }

 private:
  CallbackSink& sink_;
  JobQueue& queue_;
};

std::unique_ptr<JobWriter> CallbackSink::make_writer(const Job& job) {
  const std::scoped_lock lock(mutex_);
  return std::make_unique<Writer>(*this, queues_.emplace_back(job));
}

void CallbackSink::deliver_rows(bool is_final) {
  std::vector<JobQueue> ready;
  {
    const std::scoped_lock lock(mutex_);
    for (; !queues_.empty(); queues_.pop_front()) {
      JobQueue& queue = queues_.front();
      ready.emplace_back(queue.job, std::exchange(queue.rows, {}));
      queued_bytes_ -= std::exchange(queue.byte_count, 0);
      if (!queue.is_complete && !is_final) break;
    }
    space_available_.notify_all();
  }
  for (const JobQueue& queue : ready) {
    for (const auto& [row, x] : queue.rows) callback_(queue.job, row, x);
  }
}

void CallbackSink::cancel() {
  const std::scoped_lock lock(mutex_);
  is_canceled_ = true;
  space_available_.notify_all();
}

}  // namespace meshgrad

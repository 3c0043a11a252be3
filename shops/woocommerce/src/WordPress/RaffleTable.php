<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Outcome;

/**
 * How far each raffle's events have been read, and the emails that they call for. An email's row stays after it is sent,
 * until its raffle is done, since flashgate can tell of an event again.
 */
final class RaffleTable
{
    private const SCHEMA = '1';
    private const SCHEMA_OPTION = 'flashgate_raffles_schema';
    private const MAX_SWEPT = 5000;

    private function __construct(private readonly \wpdb $db, private readonly string $raffles, private readonly string $emails)
    {
    }

    public static function open(): self
    {
        global $wpdb;
        $it = new self($wpdb, "{$wpdb->prefix}flashgate_raffles", "{$wpdb->prefix}flashgate_emails");
        if (get_option(self::SCHEMA_OPTION) !== self::SCHEMA) {
            $raffles = $wpdb->query($wpdb->prepare("CREATE TABLE IF NOT EXISTS %i (
                sale VARBINARY(64) NOT NULL PRIMARY KEY,
                title BLOB NOT NULL,
                read_to VARCHAR(64) NOT NULL DEFAULT '0',
                due_at BIGINT NULL,
                KEY due_at (due_at)
            )", $it->raffles));
            $emails = $wpdb->query($wpdb->prepare('CREATE TABLE IF NOT EXISTS %i (
                event VARBINARY(255) NOT NULL PRIMARY KEY,
                sale VARBINARY(64) NOT NULL,
                customer_id BIGINT UNSIGNED NOT NULL,
                product_id BIGINT UNSIGNED NOT NULL,
                quantity INT NOT NULL,
                won TINYINT NOT NULL,
                useful_until BIGINT NOT NULL,
                due_at BIGINT NULL,
                KEY due_at (won, due_at),
                KEY sale (sale, due_at)
            )', $it->emails));
            if ($raffles !== false && $emails !== false) {
                update_option(self::SCHEMA_OPTION, self::SCHEMA);
            }
        }
        return $it;
    }

    /** Has a raffle's events read from the given time on. */
    public function follow(string $sale, string $title, int $dueAt): void
    {
        $insert = 'INSERT INTO %i (sale, title, due_at) VALUES (%s, %s, %d)
            ON DUPLICATE KEY UPDATE title = VALUES(title), due_at = VALUES(due_at)';
        $this->write($insert, $this->raffles, $sale, $title, $dueAt);
    }

    /** The product's name when its raffle was last saved. */
    public function titleOf(Outcome $outcome): string
    {
        $select = 'SELECT title FROM %i JOIN %i USING (sale) WHERE event = %s';
        return (string) $this->db->get_var($this->db->prepare($select, $this->raffles, $this->emails, $outcome->event));
    }

    /** @return ?array{string, string} The sale and the cursor of the raffle that has been due for longest. */
    public function nextRaffle(int $now): ?array
    {
        $select = 'SELECT sale, read_to FROM %i WHERE due_at <= %d ORDER BY due_at LIMIT 1';
        return $this->db->get_row($this->db->prepare($select, $this->raffles, $now), ARRAY_N);
    }

    /** @param ?int $dueAt Null once the raffle is done. */
    public function note(string $sale, string $after, ?int $dueAt): void
    {
        $this->write('UPDATE %i SET read_to = %s, due_at = NULLIF(%d, 0) WHERE sale = %s', $this->raffles, $after, $dueAt ?? 0, $sale);
    }

    /**
     * Leaves out the events that it has had before.
     *
     * @param list<Outcome> $outcomes
     * @param int $lossUntil When a loss is too old to tell. A win is once it can no longer be paid.
     */
    public function queue(string $sale, array $outcomes, int $now, int $lossUntil): void
    {
        $values = static fn (Outcome $it): array
            => [$it->event, $sale, $it->customer, $it->product, $it->quantity, (int) ($it->payBy !== null), $it->payBy ?? $lossUntil, $now];
        if ($outcomes !== []) {
            $rows = implode(', ', array_fill(0, count($outcomes), '(%s, %s, %d, %d, %d, %d, %d, %d)'));
            $this->write(
                "INSERT INTO %i (event, sale, customer_id, product_id, quantity, won, useful_until, due_at) VALUES $rows
                ON DUPLICATE KEY UPDATE event = event",
                $this->emails,
                ...array_merge(...array_map($values, $outcomes)),
            );
        }
    }

    /** Takes the next email that is due, a winner's first, and keeps other runs off it until it is due again. */
    public function takeEmail(int $now, int $againAt): ?Outcome
    {
        $select = 'SELECT * FROM %i WHERE won = %d AND due_at <= %d ORDER BY due_at LIMIT 1';
        $take = 'UPDATE %i SET due_at = IF(useful_until > %d, %d, NULL) WHERE event = %s AND due_at <= %d';
        foreach ([1, 0] as $won) {
            while ($row = $this->db->get_row($this->db->prepare($select, $this->emails, $won, $now))) {
                if ($this->write($take, $this->emails, $now, $againAt, $row->event, $now) !== 1) {
                    continue;
                }
                if ($row->useful_until <= $now) {
                    Jobs::log("The email to customer $row->customer_id", 'It was not sent in time, and is given up.');
                } else {
                    $payBy = $won === 1 ? (int) $row->useful_until : null;
                    return new Outcome($row->event, (int) $row->customer_id, (int) $row->product_id, (int) $row->quantity, $payBy);
                }
            }
        }
        return null;
    }

    public function finishEmail(Outcome $outcome): void
    {
        $this->write('UPDATE %i SET due_at = NULL WHERE event = %s', $this->emails, $outcome->event);
    }

    /** Deletes the finished emails of raffles that are done. */
    public function sweep(): void
    {
        $select = 'SELECT sale FROM %i AS raffle JOIN %i AS email USING (sale)
            WHERE raffle.due_at IS NULL AND email.due_at IS NULL LIMIT 1';
        $sale = $this->db->get_var($this->db->prepare($select, $this->raffles, $this->emails));
        if ($sale !== null) {
            $this->write('DELETE FROM %i WHERE sale = %s AND due_at IS NULL LIMIT %d', $this->emails, $sale, self::MAX_SWEPT);
        }
    }

    /** Returns the number of rows that have changed. */
    private function write(string $statement, int|string ...$values): int
    {
        $changed = $this->db->query($this->db->prepare($statement, ...$values));
        return $changed === false ? throw new \RuntimeException("The raffle could not be stored: {$this->db->last_error}") : $changed;
    }
}
